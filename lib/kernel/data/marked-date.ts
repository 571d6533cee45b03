/** The only key of a dict that stands for a date or a datetime. Its value is the ISO text. */
export const MARKED_DATE = "$date";
