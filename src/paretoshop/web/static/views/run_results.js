import {Notes, Outcome, Panel, Placeholder} from "../components/basics.js"
import {FrontChart} from "../components/front_chart.js"
import {GridTable, Table, TablePanels} from "../components/tables.js"
import {callApi} from "../lib/api.js"
import {useAction, useResource} from "../lib/hooks.js"
import {html, useState} from "../lib/html.js"
import {formatRoute, navigate} from "../lib/routes.js"
import {ObjectiveValues} from "./chart.js"
import {PlanTabs} from "./plan.js"

const RULE_FORMS = {text: "Text", python: "Python", excel: "Excel", latex: "LaTeX", svg: "Tree"}

function ChooseButton({run, plant, planId, action}) {
  if (!plant) return null
  const isChosen = plant.draft?.run === run.id && plant.draft.plan === String(planId)
  const draftPath = `plants/${plant.id}/plans/current/chart`
  if (isChosen) return html`<a class="button" href=${formatRoute(draftPath)}>Chosen: open the draft</a>`
  const choosePlan = () => action.run(async () => {
    await callApi("PUT", `plants/${plant.id}/draft`, {run: run.id, plan: planId})
    navigate(draftPath)
  })
  return html`<button class="primary" aria-label="Choose plan ${planId}" onClick=${choosePlan}>Choose</button>`
}

export function RunPlan({run, plant, planId, tab, query}) {
  const path = `runs/${run.id}/plans/${planId}`
  const chart = useResource(`${path}/chart`)
  const action = useAction()
  return html`<${Panel} title="Plan ${planId}">
    <div class="toolbar">
      <a href=${formatRoute(`runs/${run.id}`)}>All plans of this run</a>
      <${ChooseButton} run=${run} plant=${plant} planId=${planId} action=${action} />
      <a class="button" href="api/${path}/xlsx">Download the work lists</a>
    </div>
    <${Outcome} action=${action} />
    ${chart.data
      ? html`<${ObjectiveValues} values=${chart.data.values} units=${chart.data.units} objectives=${run.objectives} />
          <${PlanTabs} path=${path} tab=${tab} query=${query} chart=${chart.data} />`
      : html`<${Placeholder} resource=${chart} />`}
  <//>`
}

function Plans({run, plant, plans, trades}) {
  const [showsAll, setShowsAll] = useState(false)
  const action = useAction()
  const columns = [...new Set([...run.objectives, "late_jobs", "moved"])].filter((name) => name in plans[0])
  const namedPlans = plans.filter(({name}) => name)
  const getRoute = (id) => formatRoute(`runs/${run.id}/plans/${id}/chart`)
  const rows = (showsAll || !namedPlans.length ? plans : namedPlans).map((plan) =>
    [`${plan.id}${plan.name && `: ${plan.name}`}`, ...columns.map((name) => plan[name] ?? null), trades[plan.name] ?? "", "", plan.id])
  const header = ["plan", ...columns, Object.keys(trades).length ? "trade" : "", ""]
  function renderCell(cell, columnIndex, row) {
    if (columnIndex === 0) return html`<a href=${getRoute(row.at(-1))}>${cell}</a>`
    if (columnIndex === header.length - 1) return html`<${ChooseButton} run=${run} plant=${plant} planId=${row.at(-1)} action=${action} />`
  }
  const points = plans
    .map((plan) => ({values: run.objectives.map((name) => plan[name]), label: `Plan ${plan.id} ${plan.name}`, href: getRoute(plan.id), isNamed: plan.name}))
    .filter(({values}) => values.every(Number.isFinite))
  return html`<${Panel} title="Plans">
    <${Outcome} action=${action} />
    <${Table} header=${header} rows=${rows} renderCell=${renderCell} />
    ${namedPlans.length < plans.length && html`<label class="checkbox">
      <input type="checkbox" onChange=${({target}) => setShowsAll(target.checked)} /> List all ${plans.length} plans</label>`}
    ${run.front.length > 1 && html`<${FrontChart} objectives=${run.objectives} points=${points} />`}
  <//>`
}

function Rules({run, plant, summary, grid}) {
  const action = useAction()
  const [header, ...rows] = grid
  const startDispatcher = (row) => action.run(async () => {
    const [routing, sequencing] = ["routing", "sequencing"].map((name) => row[header.indexOf(name)])
    navigate(`dispatchers/${(await callApi("POST", "dispatchers", {shop: plant.id, routing, sequencing})).id}`)
  })
  function renderCell(cell, columnIndex, row) {
    if (["routing", "sequencing"].includes(header[columnIndex])) return html`<code>${cell}</code>`
    if (columnIndex !== header.length) return null
    return html`<span class="buttons">${Object.entries(RULE_FORMS).map(([form, label]) => html`
        <a href="api/runs/${run.id}/rules/${encodeURIComponent(row[0])}?form=${form}">${label}</a>`)}
      ${plant && html`<button onClick=${() => startDispatcher(row)}>Start a dispatcher</button>`}</span>`
  }
  return html`<${Panel} title="Rules">
    ${summary.length > 0 && html`<div class="answer">${summary.map((text) => html`<p>${text}</p>`)}</div>`}
    <${Outcome} action=${action} />
    <${GridTable} grid=${[[...header, "use"], ...rows]} renderCell=${renderCell} />
  <//>`
}

export function RunResult({run, plant}) {
  const details = useResource(`runs/${run.id}/details`)
  if (!details.data) return html`<${Placeholder} resource=${details} />`
  const {notes, summary, plans, trades, tables: {Rules: rules, ...tables}} = details.data
  return html`<${Notes} kind="warnings" notes=${notes} />
    ${rules && html`<${Rules} run=${run} plant=${plant} summary=${summary} grid=${rules} />`}
    <${TablePanels} tables=${tables} />
    ${plans.length > 0 && html`<${Plans} run=${run} plant=${plant} plans=${plans} trades=${trades} />`}`
}
