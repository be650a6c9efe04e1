import {Notes, Outcome, Panel, Placeholder, Problems} from "../components/basics.js"
import {FrontChart} from "../components/front_chart.js"
import {RunForm} from "../components/run_form.js"
import {RunList} from "../components/run_list.js"
import {callApi} from "../lib/api.js"
import {formatCreationTime} from "../lib/format.js"
import {useAction, useResource} from "../lib/hooks.js"
import {html} from "../lib/html.js"
import {formatRoute} from "../lib/routes.js"
import {COMMANDS, describeStatus, isRunActive} from "../lib/run_requests.js"
import {PlantHeader} from "./plant.js"
import {RunPlan, RunResult} from "./run_results.js"

const POLL_INTERVAL_MS = 400
const MAX_LISTED_JOBS = 200
const DOWNLOAD_LABELS = {"results.xlsx": "Summary workbook", "downtime.csv": "Downtime", "front.csv": "The front as CSV"}

/** The form of a failed run, with its values, beside the error or the question. */
function Retry({run, plant}) {
  const inputs = useResource(`plants/${plant.id}/inputs`)
  if (!inputs.data) return html`<${Placeholder} resource=${inputs} />`
  const jobs = run.unconfirmed_jobs
  const isQuestion = jobs.length > 0
  const deleteRun = () => callApi("DELETE", `runs/${run.id}`)
  return html`${isQuestion && html`<div class="question">
      <p>The released plan had finished these orders by now, but your tables still list them. Are they finished?</p>
      <ul class="chips">${jobs.slice(0, MAX_LISTED_JOBS).map((job) => html`<li>${job}</li>`)}
        ${jobs.length > MAX_LISTED_JOBS && html`<li>and ${jobs.length - MAX_LISTED_JOBS} more</li>`}</ul>
      <p>If only some are, remove those from the export or mark them in a column “done”, and${" "}
        <a href=${formatRoute(`plants/${plant.id}`)}>drop it in again</a>.</p>
    </div>`}
    <${RunForm} command=${run.request.command} plant=${plant} inputs=${inputs.data} initial=${run.request} onSubmitted=${isQuestion ? deleteRun : null}>
      ${isQuestion && html`<div class="buttons">
        <button name="still_listed" value="open">Still open: plan them again</button>
        <button name="still_listed" value="finished">Finished: leave them out</button>
      </div>`}
    <//>`
}

function RunStatus({run, plant}) {
  const action = useAction()
  const cancelRun = () => action.run(async () => {
    await callApi("POST", `runs/${run.id}/cancel`)
    return ["Stopping. What has been found is kept."]
  })
  const canRetry = run.status === "failed" && plant && COMMANDS[run.request.command].fields
  const downloads = Object.entries(DOWNLOAD_LABELS).filter(([name]) => run.files.includes(name))
  return html`<${Panel} title="${COMMANDS[run.request.command].title}, ${formatCreationTime(run.id)}">
    <div class="toolbar">
      <strong id="run-status" role="status">${describeStatus(run)}</strong>
      ${isRunActive(run) && html`<progress key=${run.done === null} value=${run.done ?? undefined}></progress>
        <button onClick=${cancelRun}>Cancel</button>`}
      ${run.files.includes("report.html") && html`<a href="api/runs/${run.id}/files/report.html" target="_blank">Full report</a>`}
      ${downloads.map(([name, label]) => html`<a href="api/runs/${run.id}/files/${name}">${label}</a>`)}
    </div>
    <${Notes} notes=${[`Read from ${run.title.slice(run.request.command.length + 1)}`]} />
    ${isRunActive(run) && html`<${Outcome} action=${action} />
      <${FrontChart} objectives=${run.objectives} points=${run.front.map((values) => ({values}))} />`}
    <${Problems} problems=${run.unconfirmed_jobs.length ? !canRetry && run.problems.slice(0, 1) : run.problems} />
    ${canRetry && html`<${Retry} run=${run} plant=${plant} />`}
  <//>`
}

export function Run({segments: [runId, , planId, tab], query}) {
  const run = useResource(`runs/${runId}`, {getPollInterval: (data) => isRunActive(data) && POLL_INTERVAL_MS})
  const plant = useResource(run.data?.plant ? `plants/${run.data.plant}` : null)
  if (run.error) {
    const problems = run.error.status === 404 ? ["This run does not exist. It may have been deleted."] : run.error.problems
    return html`<${Problems} problems=${problems} /><${RunList} />`
  }
  if (!run.data) return html`<${Placeholder} resource=${run} />`
  return html`${plant.data && html`<${PlantHeader} plant=${plant.data} />`}
    ${planId
      ? html`<${RunPlan} key=${planId} run=${run.data} plant=${plant.data} planId=${planId} tab=${tab} query=${query} />`
      : html`<${RunStatus} run=${run.data} plant=${plant.data} />
          ${!isRunActive(run.data) && run.data.files.length > 0 && html`<${RunResult} run=${run.data} plant=${plant.data} />`}`}`
}
