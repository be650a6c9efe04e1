// Displays the selected plan. The last of `pageData.plans` is the baseline.
const WINDOW_ROW_OFFSET = 0.41  // draws a maintenance window below its machine's bars

const summaryRows = document.querySelectorAll("#plans tbody tr")
let currentPlanIndex = -1
const listTables = {}

function renderList(id, {rows, totalCount}) {
  const section = getElement(id)
  if (!section) return
  const isTruncated = totalCount > rows.length
  section.querySelector(".count").textContent = isTruncated ? `the first ${rows.length} of ${totalCount}` : totalCount || "none"
  section.querySelector(".omitted").hidden = !isTruncated
  for (const element of section.querySelectorAll("table, .controls")) element.hidden = !rows.length
  listTables[id] ??= new PagedTable(section)
  const headers = [...section.querySelectorAll("thead th")].map((cell) => cell.textContent)
  listTables[id].setRows(rows, headers.map((header, index) => ({header, getText: (row) => row[index]})))
}

function drawPower({mean, peak}, binEdges) {
  // A final empty bin ends the last step of the peak line.
  const edges = binEdges.map(decodeTime)
  getModel("power").data = {start: edges, end: [...edges.slice(1), edges.at(-1)], mean: [...mean, 0], peak: [...peak, 0]}
}

function drawLoads(loads) {
  const {names, maxCapacities, fullHeight} = pageData.resources
  const start = loads.start.map(decodeTime)
  const end = loads.end.map(decodeTime)
  const bottom = loads.resource.map((resource) => resource + fullHeight / 2)
  getModel("loads").data = {
    start,
    end,
    bottom,
    top: loads.resource.map((resource, row) => bottom[row] - (fullHeight * loads.level[row]) / maxCapacities[resource]),
    name: loads.resource.map((resource, row) => `${names[resource]}: ${loads.level[row]} in use`),
    interval: start.map((time, row) => formatInterval(time, end[row])),
  }
}

function drawPlan({bars, windows, power, loads, binEdges}) {
  drawBars(bars, binEdges[0])
  const windowSource = getModel("windows")
  if (windowSource) {
    windowSource.data = {
      y: windows.machine.map((machineIndex) => machineIndex + WINDOW_ROW_OFFSET),
      start: windows.start.map(decodeTime),
      end: windows.end.map(decodeTime),
    }
  }
  if (getModel("power")) drawPower(power, binEdges)
  if (loads) drawLoads(loads)
}

function selectPlan(planIndex) {
  if (planIndex === undefined || planIndex === currentPlanIndex) return
  currentPlanIndex = planIndex
  const plan = pageData.plans[planIndex]
  const isBaseline = planIndex === pageData.plans.length - 1
  getElement("chosen").textContent = isBaseline ? plan.label : `Plan ${plan.id}${plan.label && ": " + plan.label}`
  getElement("values").textContent = plan.values.join(" · ")
  for (const element of document.querySelectorAll("#handout, .saved-plan-only")) element.hidden = isBaseline
  getElement("handout-id").textContent = plan.id
  getElement("plan-select").value = planIndex
  for (const row of summaryRows) row.classList.toggle("chosen", Number(row.dataset.index) === planIndex)
  getModel("front").selected.indices = isBaseline ? [] : [planIndex]
  if (!isBaseline) revealFrontPoint(planIndex)
  drawPlan(plan)
  for (const code of document.querySelectorAll(".explain-command")) {
    code.textContent = `paretoshop explain SHOP --schedule THIS-FOLDER --plan ${plan.id} --late`
  }
  renderOrders(plan)
  renderBottlenecks(plan.bottlenecks)
  for (const [id, list] of Object.entries(plan.lists)) renderList(id, list)
  if (!isBaseline && window.parent !== window) window.parent.postMessage({plan: plan.id}, "*")
}

runAfterBokehRender(() => {
  const peaks = pageData.plans.map((plan) => Math.max(...plan.power.peak))
  const powerAxisEnd = 1.05 * Math.max(1e-9, pageData.powerLimit ?? 0, ...peaks)
  getModel("power range")?.setv({end: powerAxisEnd, reset_end: powerAxisEnd})
  const planSelect = getElement("plan-select")
  pageData.plans.forEach((plan, planIndex) => planSelect.add(new Option(`${plan.id || ""} ${plan.label}`, planIndex)))
  planSelect.onchange = () => selectPlan(Number(planSelect.value))
  for (const row of summaryRows) {
    row.onclick = () => selectPlan(Number(row.dataset.index))
    row.onkeydown = (event) => {
      if (event.key === "Enter") row.click()
    }
  }
  const selection = getModel("front").selected
  selection.properties.indices.change.connect(() => selectPlan(selection.indices[0]))
  selectPlan(pageData.chosenIndex)
})
