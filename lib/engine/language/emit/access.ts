/** Attributes and subscripts, each with its commonest case in line. */
import { SHARED } from "../runtime";
import { AttributeSite, KeySite } from "./caches";
import { isTextLiteral, type Atom } from "./unit";
import type { Writer } from "./writer";

function sameClass(target: Atom, site: Atom): string {
  return `(${target})?.type?.version===${site}.version`;
}

export function emitGetAttribute(w: Writer, at: number, target: Atom, name: string): "r" {
  const site = w.unit.constant(new AttributeSite(name));
  const cached = `${sameClass(target, site)}&&(r=(${target}).slots[${site}.slot])!==void 0`;
  return w.perform(at, `readAttribute(${target},${site})`, cached);
}

export function emitSetAttribute(
  w: Writer,
  at: number,
  target: Atom,
  name: string,
  value: Atom,
): void {
  const site = w.unit.constant(new AttributeSite(name));
  const plain = `${sameClass(target, site)}&&(${target}).attributes===void 0&&(${target}).mark!==${SHARED}`;
  const store = `((${target}).slots[${site}.slot]=${value},true)`;
  w.perform(at, `writeAttribute(${target},${site},${value})`, `${plain}&&${store}`);
}

/** A test that an item is where it is expected, and that place. */
interface Shortcut {
  readonly found: string;
  readonly place: string;
  readonly site?: Atom;
}

function itemShortcut(w: Writer, target: Atom, index: Atom): Shortcut {
  const holder = `(${target})`;
  if (isTextLiteral(index)) {
    const site = w.unit.constant(new KeySite());
    const found = `${holder}?.type===DICT&&${holder}.keyAt[${site}.position]===${index}`;
    return { found, place: `${holder}.valueAt[${site}.position]`, site };
  }
  const inRange = `typeof ${index}==="number"&&${index}>=0&&${holder}?.type===LIST&&${index}<${holder}.items.length`;
  return { found: inRange, place: `${holder}.items[${index}]` };
}

export function emitGetItem(w: Writer, at: number, target: Atom, index: Atom): "r" {
  const { found, place, site } = itemShortcut(w, target, index);
  const operation = site ? `readKey(${target},${index},${site})` : `getItem(${target},${index})`;
  return w.perform(at, operation, `${found}&&(r=${place},true)`);
}

export function emitSetItem(w: Writer, at: number, target: Atom, index: Atom, value: Atom): void {
  const { found, place, site } = itemShortcut(w, target, index);
  const operation = site
    ? `writeKey(${target},${index},${site},${value})`
    : `setItem(${target},${index},${value})`;
  w.perform(at, operation, `${found}&&(${target}).locks===0&&(${place}=${value},true)`);
}
