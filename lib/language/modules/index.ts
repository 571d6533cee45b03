import type { NativeModule } from "../runtime";

/** The standard modules. */
export const MODULES: readonly NativeModule[] = [];
