// Reads the text of an .odt file.
import { readArchive } from './archive.js';
import { type Dialect, DocumentText, type Role } from './document.js';
import { UnclearContent } from './formats.js';
import { parseCount, SPACES } from './ods.js';

const ROLES = new Map<string, Role>([
  ['p', 'paragraph'],
  ['h', 'paragraph'],
  ['table-cell', 'cell'],
  ['table-row', 'row'],
  ['note-body', { section: 'notes' }],
  ['note-citation', 'unseen'],
  ['annotation', 'unseen'],
  ['tracked-changes', 'unseen'],
  ['covered-table-cell', 'unseen'],
  ['binary-data', 'unseen'],
  ['ruby-text', 'unseen'],
  ['desc', 'unseen'],
]);

const ODT: Dialect = {
  findRole(name, attribute, parent) {
    const character = SPACES.get(name);
    if (character) return { character, times: parseCount(attribute('c')) };
    // In running text this is a field that shows the document's title. Anywhere else it describes a picture.
    if (name === 'title') return /^(p|h|span|a)$/.test(parent) ? undefined : 'unseen';
    if (parent !== 'master-page') return ROLES.get(name);
    if (attribute('display') === 'false') return 'unseen';
    return { section: name.startsWith('footer') ? 'footer' : 'header' };
  },
  // ODF folds white space as HTML does, unless it is spelled out.
  readCharacters: (text) => text.replace(/[ \t\r\n]+/g, ' '),
};

export function readOdt(bytes: Uint8Array): Promise<string> {
  return readArchive(bytes, '.odt', async (archive) => {
    let isText = false;
    await archive.visit('META-INF/manifest.xml', {
      open(name, attribute) {
        if (name === 'encryption-data') throw new UnclearContent('has a password');
        if (attribute('full-path') === '/') isText = attribute('media-type')?.includes('opendocument.text') === true;
      },
    });
    if (!isText) throw new Error('it holds no text document');
    const text = new DocumentText(ODT);
    await archive.visit('content.xml', text.createVisitor('body'));
    if (archive.has('styles.xml')) await archive.visit('styles.xml', text.createVisitor('body'));
    return text.finish();
  });
}
