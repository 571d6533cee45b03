/** A draft's key-value writes, which are thrown away with it. */
export class KvOverlay {}
