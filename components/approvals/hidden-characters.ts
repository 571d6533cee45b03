// An approver must read what will run, and whoever asks chooses the text. After U+202E a browser
// draws `1234` as `4321`, and two account names can differ by a character that has no width.

const UNSEEN = /[\p{Default_Ignorable_Code_Point}\u007f-\u009f\u2028\u2029\ufff9-\ufffb]/gu;
const REORDERING = /[\u202a-\u202e\u2066-\u2069]/gu;

function escaped(character: string): string {
  return character
    .split("")
    .map((unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`)
    .join("");
}

/** The same JSON, with an escape for each character that cannot be seen. */
export function revealInJson(json: string): string {
  return json.replace(UNSEEN, escaped);
}

/** Prose keeps the joiners and marks that emoji, Persian and Hebrew need. */
export function revealInProse(text: string): string {
  return text.replace(REORDERING, escaped);
}
