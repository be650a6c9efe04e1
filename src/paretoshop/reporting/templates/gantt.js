// Fills the Gantt chart. Names from users' files only ever go into text nodes and onto the canvas.
const DEFAULT_PLOT_WIDTH_PX = 900
const LABEL_CHARACTER_WIDTH_PX = 6
const REDRAW_DELAY_MS = 80
const BOKEH_POLL_INTERVAL_MS = 20
const MAX_DRAWN_BARS = 8000  // more visible bars than this are merged
const MIN_MERGED_BARS_PER_MACHINE = 20
const MAX_SUGGESTED_JOBS = 50
const MAX_ROUTE_STEPS = 12  // in the text beside the search field
const TAP_MARGIN_PX = 3
const HATCH_ALPHA = 0.4
const HIGHLIGHT_MARGIN_SHARE = 0.25  // of the job's duration, on either side
const DIMMED_ALPHA = 0.3
const NO_JOB = -1

const pageData = JSON.parse(document.getElementById("page-data").textContent)
const getElement = (id) => document.getElementById(id)
const jobSearch = document.getElementById("job-search")
let currentBars = null
let highlightedJob = NO_JOB
let isCulled = false  // whether the sources hold only the visible bars

function getModel(name) {
  return Bokeh.documents[0].get_model_by_name(name)
}

// Converts a number from `encode_times` to a coordinate on the time axis.
function decodeTime(encodedTime) {
  return pageData.isDated ? pageData.origin + 1000 * encodedTime : encodedTime
}

function formatTime(time) {
  if (!pageData.isDated) return time.toLocaleString("en")
  const date = new Date(time)  // the axis holds wall-clock times as UTC
  return `${date.toUTCString().slice(0, 3)} ${date.toISOString().slice(0, 16).replace("T", " ")}`
}

function formatInterval(start, end) {
  return `${formatTime(start)} to ${formatTime(end)}`
}

const getBarStart = (row) => decodeTime(currentBars.start[row])
const getBarEnd = (row) => decodeTime(currentBars.end[row])
const getBarKind = (row) => pageData.barKinds[currentBars.kindIndex[row]]
const isOperationBar = (row) => getBarKind(row).endsWith("job")
const filterRows = (predicate) => [...currentBars.start.keys()].filter(predicate)

function getTimePerPixel() {
  const {start, end} = getModel("time range")
  return (end - start) / (getModel("gantt").inner_width || DEFAULT_PLOT_WIDTH_PX)
}

function describeBar(row) {
  const {job, step, useTexts, useIndex} = currentBars
  const uses = useTexts?.[useIndex[row]] ? `, with ${useTexts[useIndex[row]]}` : ""
  if (job[row] === NO_JOB) return getBarKind(row) + uses
  const prefix = getBarKind(row) === "setup" ? "setup for " : ""
  return `${prefix}${pageData.jobNames[job[row]]}${step ? `, step ${step[row]}` : ""}${uses}`
}

function drawBars(bars, encodedStart) {
  currentBars = bars
  isCulled = bars.start.length > MAX_DRAWN_BARS
  const start = decodeTime(encodedStart)
  const lastEnd = decodeTime(bars.end.reduce((maximum, end) => Math.max(maximum, end), encodedStart))
  const end = lastEnd + 0.01 * (lastEnd - start || 100)
  getModel("time range").setv({start, end, reset_start: start, reset_end: end})
  if (!isCulled) setBarSources(filterRows(() => true).map(createBar))
  drawHighlight()
  drawVisibleRange()
}

function createBar(row) {
  return {row, start: getBarStart(row), end: getBarEnd(row), count: 1}
}

// Merges the bars of each machine and kind that start in the same interval of `bucketWidth`. Setups are left out.
function mergeBars(rows, bucketWidth) {
  const barsByKey = new Map()
  for (const row of rows.filter((row) => getBarKind(row) !== "setup")) {
    const key = [currentBars.machine[row], currentBars.kindIndex[row], Math.floor(getBarStart(row) / bucketWidth)].join()
    const bar = barsByKey.get(key)
    if (bar) Object.assign(bar, {end: Math.max(bar.end, getBarEnd(row)), count: bar.count + 1})
    else barsByKey.set(key, createBar(row))
  }
  return [...barsByKey.values()]
}

function setBarSources(bars) {
  for (const kind of pageData.barKinds.filter(getModel)) {
    const kindBars = bars.filter(({row}) => getBarKind(row) === kind)
    getModel(kind).data = {
      start: kindBars.map(({start}) => start),
      end: kindBars.map(({end}) => end),
      machine: kindBars.map(({row}) => currentBars.machine[row]),
      name: kindBars.map(({row, count}) => describeBar(row) + (count > 1 ? ` and ${count - 1} more` : "")),
      interval: kindBars.map(({start, end}) => formatInterval(start, end)),
    }
  }
}

function drawVisibleRange() {
  const {start, end} = getModel("time range")
  const rows = filterRows((row) => getBarEnd(row) >= start && getBarStart(row) <= end)
  const notes = []
  if (rows.length > MAX_DRAWN_BARS) {
    const bucketCount = Math.max(MIN_MERGED_BARS_PER_MACHINE, MAX_DRAWN_BARS / pageData.machineNames.length / 2)
    setBarSources(mergeBars(rows, (end - start) / bucketCount))
    notes.push("Neighbouring bars are merged; zoom in to see each one.")
  } else if (isCulled) {
    setBarSources(rows.map(createBar))
  }
  if (currentBars.totalCount > currentBars.start.length) {
    notes.push(`The chart has the first ${currentBars.start.length} of this plan's ${currentBars.totalCount} activities.`)
  }
  Object.assign(document.getElementById("gantt-note"), {textContent: notes.join(" "), hidden: !notes.length})
  drawLabels(rows.filter(isOperationBar), start, end)
}

// Labels the bars whose visible part is wide enough for the name.
function drawLabels(rows, start, end) {
  const characterWidth = getTimePerPixel() * LABEL_CHARACTER_WIDTH_PX
  const labels = {x: [], machine: [], name: []}
  for (const row of rows) {
    const left = Math.max(start, getBarStart(row))
    const name = pageData.jobNames[currentBars.job[row]]
    if (Math.min(end, getBarEnd(row)) - left > characterWidth * (name.length + 1)) {
      labels.x.push(left)
      labels.machine.push(currentBars.machine[row])
      labels.name.push(name)
    }
  }
  getModel("labels").data = labels
}

function drawHighlight() {
  const rows = filterRows((row) => currentBars.job[row] === highlightedJob && isOperationBar(row))
  rows.sort((a, b) => getBarStart(a) - getBarStart(b))
  const machines = rows.map((row) => currentBars.machine[row])
  const starts = rows.map(getBarStart)
  const ends = rows.map(getBarEnd)
  getModel("highlight").data = {machine: machines, start: starts, end: ends}
  getModel("highlight links").data = {
    x0: ends.slice(0, -1),
    y0: machines.slice(0, -1),
    x1: starts.slice(1),
    y1: machines.slice(1),
  }
  const alpha = rows.length ? DIMMED_ALPHA : 1
  const style = {fill_alpha: alpha, line_alpha: alpha, hatch_alpha: HATCH_ALPHA * alpha}
  for (const kind of pageData.barKinds) getModel(`${kind} bars`)?.glyph.setv(style)
  const route = machines.slice(0, MAX_ROUTE_STEPS).map((machine) => pageData.machineNames[machine])
  if (machines.length > MAX_ROUTE_STEPS) route.push("…")
  const hint = highlightedJob === NO_JOB ? "Or click a bar." : "It has no bar in this chart."
  document.getElementById("job-route").textContent = rows.length
    ? `${route.join(" → ")}: ${formatInterval(starts[0], ends.at(-1))}`
    : hint
  document.dispatchEvent(new Event("jobhighlight"))
}

// In a large plan, a job's bars would be too narrow to see.
function zoomToHighlight() {
  const {start: starts, end: ends} = getModel("highlight").data
  if (!isCulled || !starts.length) return
  const margin = HIGHLIGHT_MARGIN_SHARE * (ends.at(-1) - starts[0] || 1)
  getModel("time range").setv({start: starts[0] - margin, end: ends.at(-1) + margin})
}

function highlightJob(jobIndex) {
  highlightedJob = jobIndex
  jobSearch.value = pageData.jobNames[jobIndex] ?? ""
  drawHighlight()
}

// Called by the chart for a click. A click outside all bars, or on the highlighted job, clears the highlight.
function highlightJobAt(time, y) {
  const getDistance = (row) => Math.max(getBarStart(row) - time, time - getBarEnd(row))
  const maxDistance = TAP_MARGIN_PX * getTimePerPixel()
  const rows = filterRows((row) => currentBars.machine[row] === Math.round(y) && getDistance(row) <= maxDistance)
  const [nearestRow] = rows.sort((a, b) => getDistance(a) - getDistance(b))
  const jobIndex = currentBars.job[nearestRow] ?? NO_JOB
  highlightJob(jobIndex === highlightedJob ? NO_JOB : jobIndex)
}

function searchJobs() {
  const query = jobSearch.value.trim().toLowerCase()
  const matches = pageData.jobNames.filter((name) => name.toLowerCase().includes(query))
  document.getElementById("job-names").replaceChildren(...matches.slice(0, MAX_SUGGESTED_JOBS).map((name) => new Option(name, name)))
  const match = query && matches.length === 1 ? matches[0] : jobSearch.value.trim()
  highlightedJob = pageData.jobNames.indexOf(match)
  drawHighlight()
  zoomToHighlight()
}

function runAfterBokehRender(initialize) {
  if (!window.Bokeh?.documents?.[0]?.is_idle) {
    setTimeout(runAfterBokehRender, BOKEH_POLL_INTERVAL_MS, initialize)
    return
  }
  initialize()
  let redrawTimer
  getModel("time range").change.connect(() => {
    clearTimeout(redrawTimer)
    redrawTimer = setTimeout(drawVisibleRange, REDRAW_DELAY_MS)
  })
  jobSearch.oninput = searchJobs
  jobSearch.onfocus = searchJobs
  document.body.dataset.ready = "yes"
}
