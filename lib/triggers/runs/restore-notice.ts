/** The error of a run that a restore holds. The portal knows such a run by it. */
export const HELD_BY_RESTORE =
  "It is held because a backup was restored. It may have gone on after that backup was made, and resuming it repeats any write that it made then.";
