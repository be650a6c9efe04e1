// The table of the lateness owed to each machine, group and resource, with its load in each period.
const MAX_LOAD_ALPHA = 0.55

const bottleneckTable = new PagedTable(getElement("bottlenecks"))
const periodSelect = getElement("load-period")

function createPercentColumn(header, field) {
  const getText = (row) => (row[field] === null ? "" : `${Math.round(row[field])}%`)
  return {header, getText, getSortKey: (row) => row[field], className: "number"}
}

function createPeriodColumn({load, capacity}, header, index, unit) {
  const getUtilisation = ({loadIndex}) => (capacity[loadIndex]?.[index] ? load[loadIndex][index] / capacity[loadIndex][index] : null)
  return {
    header,
    className: "period",
    getText: (row) => (getUtilisation(row) === null ? "" : Math.round(100 * getUtilisation(row))),
    styleCell(cell, row) {
      if (getUtilisation(row) === null) return
      const [loadText, capacityText] = [load, capacity].map((values) => values[row.loadIndex][index].toLocaleString("en"))
      cell.title = `${loadText} of ${capacityText} ${unit}`
      cell.style.background = `rgb(230 120 20 / ${MAX_LOAD_ALPHA * getUtilisation(row) ** 2})`
    },
  }
}

function renderBottlenecks(bottlenecks) {
  getElement("bottleneck-details").hidden = !bottlenecks
  getElement("bottlenecks").querySelector(".omitted").hidden = Boolean(bottlenecks)
  if (!bottlenecks) return
  const {summary, rows, periods, unit} = bottlenecks
  const period = periods.find(({name}) => name === periodSelect.value) ?? periods[0]
  getElement("bottleneck-summary").textContent = summary
  periodSelect.replaceChildren(...periods.map(({name}) => new Option(name, name, false, name === period.name)))
  periodSelect.onchange = () => renderBottlenecks(bottlenecks)
  bottleneckTable.setRows(rows, [
    ...["name", "kind"].map((field) => ({header: field, getText: (row) => row[field], getSortKey: (row) => row[field]})),
    createPercentColumn("lateness owed", "share"),
    createPercentColumn("overall load", "utilisation"),
    ...period.labels.map((label, index) => createPeriodColumn(period, label, index, unit)),
  ])
}
