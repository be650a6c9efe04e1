import {formatCell, formatCount, formatLabel} from "../lib/format.js"
import {html, useMemo, useState} from "../lib/html.js"
import {filterRows, sortRows} from "../lib/tables.js"
import {Panel} from "./basics.js"

const PAGE_SIZE = 25
const MIN_SEARCHABLE_ROWS = 10

/**
 * A paged table that can be sorted and searched. On a phone each row is a card, unless `isMatrix` is set.
 * `renderCell(cell, columnIndex, row)` may return the content of a cell. A row may have hidden cells after the last column.
 */
export function Table({header, rows, renderCell, isMatrix, emptyText = "None.", initialSort = null}) {
  const [searchText, setSearchText] = useState("")
  const [sort, setSort] = useState(initialSort)
  const [requestedPage, setPage] = useState(0)
  const matches = useMemo(() => {
    const filteredRows = filterRows(rows, searchText)
    return sort ? sortRows(filteredRows, sort.columnIndex, sort.isDescending) : filteredRows
  }, [rows, searchText, sort])
  if (!rows.length) return html`<p class="muted">${emptyText}</p>`
  const pageCount = Math.max(1, Math.ceil(matches.length / PAGE_SIZE))
  const page = Math.min(requestedPage, pageCount - 1)
  const labels = header.map(formatLabel)
  const getAlignment = (index) => (rows.some((row) => typeof row[index] === "number") ? "number" : "")
  const alignments = header.map((_, index) => getAlignment(index))
  function toggleSort(columnIndex) {
    setSort({columnIndex, isDescending: sort?.columnIndex === columnIndex && !sort.isDescending})
    setPage(0)
  }
  const renderHeader = (label, index) => html`
    <th scope="col" class=${alignments[index]}
        aria-sort=${sort?.columnIndex === index ? (sort.isDescending ? "descending" : "ascending") : undefined}>
      ${label && html`<button onClick=${() => toggleSort(index)}>${label}</button>`}
    </th>`
  const renderRow = (row) => html`<tr>${labels.map((label, index) => html`
    <td data-label=${label} class=${alignments[index]}>${renderCell?.(row[index], index, row) ?? formatCell(row[index])}</td>`)}</tr>`
  return html`
    ${(rows.length >= MIN_SEARCHABLE_ROWS || searchText) && html`<div class="toolbar">
      <input type="search" aria-label="Search the table" placeholder="Search" onInput=${({target}) => setSearchText(target.value)} />
      <span class="muted">${formatCount(matches.length, "row")}</span>
      ${pageCount > 1 && html`<span class="pager">
        <button disabled=${page === 0} onClick=${() => setPage(page - 1)}>Previous</button>
        ${page + 1} / ${pageCount}
        <button disabled=${page === pageCount - 1} onClick=${() => setPage(page + 1)}>Next</button>
      </span>`}
    </div>`}
    <div class="scroll"><table class=${isMatrix ? "matrix" : "cards"}>
      <thead><tr>${labels.map(renderHeader)}</tr></thead>
      <tbody>${matches.slice(page * PAGE_SIZE, (page + 1) * PAGE_SIZE).map(renderRow)}</tbody>
    </table></div>`
}

/** A table from the server, whose first row is the header. */
export function GridTable({grid, ...properties}) {
  const rows = useMemo(() => grid.slice(1), [grid])
  return html`<${Table} header=${grid[0]} rows=${rows} ...${properties} />`
}

export function TablePanels({tables}) {
  return Object.entries(tables).map(([title, grid]) => html`<${Panel} key=${title} title=${title}><${GridTable} grid=${grid} /><//>`)
}
