const NAMESPACES = Object.entries({
  ...{ office: 'office', text: 'text', table: 'table', style: 'style' },
  ...{ fo: 'xsl-fo-compatible', draw: 'drawing', svg: 'svg-compatible' },
}).map(([prefix, name]) => `xmlns:${prefix}="urn:oasis:names:tc:opendocument:xmlns:${name}:1.0"`);

const cell = (text: string) => `<table:table-cell><text:p>${text}</text:p></table:table-cell>`;
const row = (...cells: string[]) => `<table:table-row>${cells.map(cell).join('')}</table:table-row>`;
const item = (text: string) => `<text:list-item><text:p>${text}</text:p></text:list-item>`;

export const FOREIGN = ['Crème brûlée, Привет, Ελλάδα, 東京の寿司, 한국어 🌮', 'שלום עולם'];

/** A flat .odt of two pages, for LibreOffice to convert. `last` is on the second. */
export const writeLetter = (last: string) => `<?xml version="1.0" encoding="UTF-8"?>
<office:document ${NAMESPACES.join(' ')} office:version="1.3" office:mimetype="application/vnd.oasis.opendocument.text">
<office:automatic-styles>
<style:style style:name="page" style:family="paragraph"><style:paragraph-properties fo:break-before="page"/></style:style>
<style:style style:name="bold" style:family="text"><style:text-properties fo:font-weight="bold"/></style:style>
<style:page-layout style:name="plain"/></office:automatic-styles>
<office:master-styles><style:master-page style:name="Standard" style:page-layout-name="plain">
<style:header><text:p>Acme Ltd</text:p></style:header><style:footer><text:p>Thank you</text:p></style:footer>
</style:master-page></office:master-styles>
<office:body><office:text>
<text:h text:outline-level="1">Invoice</text:h>
<text:p>Dear <text:span text:style-name="bold">Da</text:span>na,<text:line-break/>the office <text:s text:c="2"/>finds<text:tab/>it.<office:annotation><text:p>A comment</text:p></office:annotation><text:note text:note-class="footnote"><text:note-citation>1</text:note-citation><text:note-body><text:p>A footnote</text:p></text:note-body></text:note></text:p>
${FOREIGN.map((line) => `<text:p>${line}</text:p>`).join('')}
<text:p><draw:frame text:anchor-type="paragraph" svg:width="4cm"><draw:text-box><text:p>In a box</text:p></draw:text-box><svg:title>Alt text</svg:title></draw:frame>Beside it</text:p>
<text:list>${item('First')}${item('Second')}</text:list>
<table:table><table:table-column table:number-columns-repeated="3"/>${row('Item', '', 'Price')}${row('Tea', '2', '4.50')}</table:table>
<text:p text:style-name="page">${last}</text:p>
</office:text></office:body></office:document>`;
