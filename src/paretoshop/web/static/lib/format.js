// A chart time is a plain number, or with dates the plant's wall time in ms, which is formatted as if it were UTC.
const WEEKDAYS = ["Sun", "Mon", "Tue", "Wed", "Thu", "Fri", "Sat"]
const WHOLE_NUMBER_FORMAT = new Intl.NumberFormat("en", {maximumFractionDigits: 0})
const SMALL_NUMBER_FORMAT = new Intl.NumberFormat("en", {maximumSignificantDigits: 4})
const MIN_WHOLE_NUMBER = 1000
const MIN_SHORTENED_LENGTH = 4
const RELATIVE_TOLERANCE = 1e-6

export function formatNumber(value) {
  return (Math.abs(value) >= MIN_WHOLE_NUMBER ? WHOLE_NUMBER_FORMAT : SMALL_NUMBER_FORMAT).format(value)
}

export function formatCell(cell) {
  return typeof cell === "number" ? formatNumber(cell) : (cell ?? "")
}

export function formatLabel(name) {
  return name.replaceAll("_", " ")
}

/** Keep the end of a long name, where order numbers differ. Return "" if too little would remain. */
export function shortenName(name, maxLength) {
  if (name.length <= maxLength) return name
  return maxLength < MIN_SHORTENED_LENGTH ? "" : `…${name.slice(1 - maxLength)}`
}

export function formatCount(count, noun) {
  return `${formatNumber(count)} ${noun}${count === 1 ? "" : "s"}`
}

/** Return the signed difference, or "" if there is none or a value is missing. */
export function formatChange(value, reference) {
  const change = value - reference
  if (!(Math.abs(change) > RELATIVE_TOLERANCE * Math.max(1, Math.abs(reference)))) return ""
  return `${change > 0 ? "+" : "−"}${formatNumber(Math.abs(change))}`
}

/** Return the time as the API takes it. */
export function serializeTime(time, isDated) {
  return isDated ? new Date(time).toISOString().slice(0, -"Z".length) : time
}

export function formatTime(time, isDated) {
  if (!isDated) return formatNumber(time)
  return `${WEEKDAYS[new Date(time).getUTCDay()]} ${formatTimestamp(serializeTime(time, true))}`
}

/** Shorten an ISO 8601 date to minutes. Any other value is returned as text. */
export function formatTimestamp(value) {
  return String(value).replace(/^(\d{4}-\d\d-\d\d)T(\d\d:\d\d).*/, "$1 $2")
}

/** The id of a stored entry starts with its creation time. */
export function formatCreationTime(id) {
  return id.replace(/(....)(..)(..)-(..)(..).*/, "$1-$2-$3 $4:$5")
}
