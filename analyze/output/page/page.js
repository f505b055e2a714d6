// @ts-check
'use strict';

/**
 * Unknown numbers come last in either direction.
 * @param {HTMLTableCellElement} a
 * @param {HTMLTableCellElement} b
 * @param {number} direction 1 for ascending, -1 for descending
 * @returns {number}
 */
function compareCells(a, b, direction) {
    if (!a.classList.contains('number'))
        return direction * (a.textContent ?? '').localeCompare(b.textContent ?? '', 'en', { numeric: true });

    const x = parseFloat(a.dataset.value ?? '');
    const y = parseFloat(b.dataset.value ?? '');

    return isNaN(x) || isNaN(y) ? Number(isNaN(x)) - Number(isNaN(y)) : direction * (x - y);
}

/**
 * @param {HTMLTableElement} table
 * @param {HTMLTableCellElement} heading
 * @returns {void}
 */
function sortBy(table, heading) {
    const direction = heading.getAttribute('aria-sort') === 'ascending' ? -1 : 1;
    const column = heading.cellIndex;
    const body = table.tBodies[0];

    for (const other of table.querySelectorAll('th'))
        other.removeAttribute('aria-sort');
    heading.setAttribute('aria-sort', direction > 0 ? 'ascending' : 'descending');
    body.append(...[...body.rows].sort((a, b) => compareCells(a.cells[column], b.cells[column], direction)));
}

for (const table of document.querySelectorAll('table'))
    for (const heading of table.querySelectorAll('th'))
        heading.addEventListener('click', () => sortBy(table, heading));
