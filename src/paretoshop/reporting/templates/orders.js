// The table of all orders of the selected plan. Its rows are job indices.
const LATE_BY_HEADER = "late by"
const MAX_DISPLAYED_DETAILS = 3  // the user's further columns are only searched
const MAX_PRINTED_LATE_ORDERS = 1000

const orderTable = new PagedTable(getElement("orders"))
orderTable.sortOrder = {header: LATE_BY_HEADER, isDescending: true}
let lateOrderCount = 0

// Uses the largest unit in which the duration is at least 2.
function formatDuration(duration) {
  const units = pageData.orders.durationUnits
  if (!units.length) return duration.toLocaleString("en", {maximumSignificantDigits: 5})
  const [name, length] = units.findLast(([, length]) => duration >= 2 * length) ?? units[0]
  return `${(duration / length).toLocaleString("en", {maximumFractionDigits: 1})} ${name}`
}

function listRoutes() {
  const routes = pageData.jobNames.map(() => [])
  for (const row of filterRows(isOperationBar).sort((a, b) => getBarStart(a) - getBarStart(b))) {
    routes[currentBars.job[row]].push(pageData.machineNames[currentBars.machine[row]])
  }
  return routes.map((machines) => machines.join(" → "))
}

function createTextColumn(header, texts, options = {}) {
  return {header, getText: (job) => texts[job], getSortKey: (job) => texts[job], ...options}
}

function createTimeColumn(header, times) {
  const getText = (job) => (times[job] === null ? "" : formatTime(decodeTime(times[job])))
  return {header, getText, getSortKey: (job) => times[job]}
}

function renderOrders({orders: {start, completion, lateBy, reasons}, bars}) {
  const {jobNames, orders: {due, dueTexts, details}} = pageData
  const reasonsByName = new Map(reasons)
  lateOrderCount = lateBy.filter(Boolean).length
  const section = getElement("orders")
  section.querySelector(".count").textContent = `${jobNames.length}, of which ${lateOrderCount || "none"} late`
  section.querySelector(".omitted").hidden = reasons.length === lateOrderCount
  const hasAllBars = bars.totalCount === bars.start.length
  orderTable.listHiddenTexts = (job) => details.slice(MAX_DISPLAYED_DETAILS).map(([, texts]) => texts[job])
  orderTable.getRowNote = (job) => reasonsByName.get(jobNames[job])
  orderTable.filterRow = (job) => !getElement("late-only").checked || lateBy[job] > 0
  orderTable.setRows([...jobNames.keys()], [
    createTextColumn("job", jobNames),
    ...details.slice(0, MAX_DISPLAYED_DETAILS).map(([header, texts]) => createTextColumn(header, texts)),
    ...(hasAllBars ? [createTextColumn(bars.step ? "route" : "machine", listRoutes(), {className: "route"})] : []),
    createTimeColumn("starts", start),
    createTimeColumn("complete", completion),
    {header: "due", getText: (job) => dueTexts[job], getSortKey: (job) => due[job]},
    {header: LATE_BY_HEADER, getText: (job) => (lateBy[job] ? formatDuration(lateBy[job]) : ""), getSortKey: (job) => lateBy[job]},
  ])
}

orderTable.decorateRow = (tableRow, job) => {
  tableRow.dataset.job = job
  if (!tableRow.classList.contains("row-note")) tableRow.tabIndex = 0
  tableRow.classList.toggle("highlighted", job === highlightedJob)
  tableRow.onkeydown = (event) => {
    if (event.key === "Enter") tableRow.click()
  }
  tableRow.onclick = () => {
    highlightJob(job)
    zoomToHighlight()
    jobSearch.scrollIntoView()
  }
}

getElement("late-only").onchange = () => orderTable.render()
document.addEventListener("jobhighlight", () => {
  for (const row of orderTable.table.tBodies[0].rows) row.classList.toggle("highlighted", Number(row.dataset.job) === highlightedJob)
})
// Paper has no button for the remaining rows.
window.addEventListener("beforeprint", () => {
  orderTable.setRowLimit(Math.max(orderTable.rowLimit, Math.min(lateOrderCount, MAX_PRINTED_LATE_ORDERS)))
})
