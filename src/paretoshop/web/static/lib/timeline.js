// The geometry and the keyboard navigation of the chart. A viewport is {start, span} in chart time.
import {formatNumber, formatTime} from "./format.js"

const MINUTE_MS = 60_000
const DAY_MS = 1440 * MINUTE_MS
const FIRST_MONDAY_MS = 4 * DAY_MS
const DATED_STEPS_MS = [1, 5, 15, 30, 60, 180, 360, 720, 1440, 2880, 10_080, 40_320, 131_040, 524_160].map(
  (minutes) => minutes * MINUTE_MS,
)
const MIN_TICK_DISTANCE_PX = 80
const MIN_SNAP_DISTANCE_PX = 2
const TYPICAL_BAR_WIDTH_PX = 48
const MAX_ZOOM = 10_000
const MIN_BAR_WIDTH_PX = 3
const SEARCH_RESULT_POSITION = 0.25  // of the viewport

/** Return the operations of each machine, sorted by start. */
export function groupByMachine({machines, activities}) {
  const rows = machines.map(() => [])
  for (const activity of activities) if (activity.kind === "job") rows[activity.machine].push(activity)
  return rows.map((row) => row.toSorted((left, right) => left.start - right.start))
}

export function getExtent({now, activities}) {
  const end = activities.reduce((latest, activity) => Math.max(latest, activity.end), now)
  return {start: now, span: end - now || 1}
}

export function clampViewport({start, span}, extent) {
  span = Math.min(Math.max(span, extent.span / MAX_ZOOM), extent.span)
  return {start: Math.min(Math.max(start, extent.start), extent.start + extent.span - span), span}
}

/** Show the whole plan, unless its median operation would then be too narrow to pick. */
export function getInitialViewport(chart, width) {
  const extent = getExtent(chart)
  const durations = chart.activities.filter(({kind}) => kind === "job").map(({start, end}) => end - start)
  const median = durations.toSorted((left, right) => left - right)[durations.length >> 1]
  return clampViewport({start: extent.start, span: (median * width) / TYPICAL_BAR_WIDTH_PX || extent.span}, extent)
}

export function zoomViewport({start, span}, factor, center = start + span / 2) {
  return {start: center - (center - start) * factor, span: span * factor}
}

export function revealActivity(viewport, {start}) {
  const isVisible = start >= viewport.start && start < viewport.start + viewport.span
  return isVisible ? viewport : {...viewport, start: start - SEARCH_RESULT_POSITION * viewport.span}
}

function chooseStep(minStep, isDated) {
  if (isDated) return DATED_STEPS_MS.find((step) => step >= minStep) ?? minStep
  const magnitude = 10 ** Math.floor(Math.log10(minStep))
  return magnitude * [1, 2, 5, 10].find((factor) => factor * magnitude >= minStep)
}

export function listTicks({start, span}, width, isDated) {
  const step = chooseStep((span * MIN_TICK_DISTANCE_PX) / width, isDated)
  const origin = isDated ? FIRST_MONDAY_MS : 0
  const ticks = []
  for (let index = Math.ceil((start - origin) / step); origin + index * step <= start + span; index++) {
    const time = origin + index * step || 0  // never -0
    if (!isDated) {
      ticks.push({time, label: formatNumber(time)})
      continue
    }
    const [weekday, date, clockTime] = formatTime(time, true).split(" ")
    ticks.push({time, label: `${weekday} ${time % DAY_MS ? clockTime : date.slice("YYYY-".length)}`})
  }
  return ticks
}

/** Round a dragged time to the finest round step that the pointer can resolve. */
export function snapTime(time, {span}, width, isDated) {
  const step = chooseStep((span * MIN_SNAP_DISTANCE_PX) / width, isDated)
  return Number((Math.round(time / step) * step).toPrecision(15))
}

/** Return the visible activities with their `x` and `width`. `narrowBars` are too narrow to be elements of their own. */
export function layOutBars(activities, {start, span}, width) {
  const bars = []
  const narrowBars = []
  for (const activity of activities) {
    if (activity.end < start || activity.start > start + span) continue
    const x = Math.max(0, ((activity.start - start) * width) / span)
    const barWidth = Math.min(width, ((activity.end - start) * width) / span) - x
    const target = barWidth < MIN_BAR_WIDTH_PX ? narrowBars : bars
    target.push({activity, x, width: Math.max(1, barWidth)})
  }
  return {bars, narrowBars}
}

/** Return the first operation of the job named `text`, or else of the first job whose name contains it. */
export function findJob(activities, text) {
  const searchText = text.trim().toLowerCase()
  const matches = searchText ? activities.filter(({job}) => job?.toLowerCase().includes(searchText)) : []
  const {job} = matches.find((activity) => activity.job.toLowerCase() === searchText) ?? matches[0] ?? {}
  return matches.filter((activity) => activity.job === job).toSorted((left, right) => left.start - right.start)[0]
}

/** Return the operation next to `selected` in the direction of the arrow `key`, if any. */
export function findNeighbor(rows, selected, key) {
  const direction = key === "ArrowLeft" || key === "ArrowUp" ? -1 : 1
  const row = rows[selected.machine]
  if (key === "ArrowLeft" || key === "ArrowRight") return row[row.indexOf(selected) + direction]
  let machine = selected.machine + direction
  while (rows[machine]?.length === 0) machine += direction
  const getDistance = ({start}) => Math.abs(start - selected.start)
  return rows[machine]?.toSorted((left, right) => getDistance(left) - getDistance(right))[0]
}

/** Return {activity, machine, start} for Shift and the arrow `key`: a swap with a neighbor, or a change of machine. */
export function getKeyboardMove(rows, selected, key) {
  if (key === "ArrowUp" || key === "ArrowDown") {
    const machine = selected.eligible[selected.eligible.indexOf(selected.machine) + (key === "ArrowUp" ? -1 : 1)]
    return machine === undefined ? null : {activity: selected, machine, start: selected.start}
  }
  const neighbor = findNeighbor(rows, selected, key)
  const [first, second] = key === "ArrowLeft" ? [neighbor, selected] : [selected, neighbor]
  return !neighbor || first.has_begun ? null : {activity: second, machine: first.machine, start: first.start}
}
