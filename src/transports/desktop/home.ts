// What a new sandbox starts with: its environment, and the settings that keep its programs plain and quiet.
import { type IsolatedShell, SANDBOX_PATH } from './isolation/isolation.js';
import { quote } from './shell.js';

const off = (names: string): Record<string, string> =>
  Object.fromEntries(names.split(' ').map((name) => [name, 'false']));

/** Recovery stays on: a new profile has nothing to recover, and after a real crash the dialog tells what happened. */
const OFFICE: Record<string, Record<string, string>> = {
  'Setup/Office': { ooSetupInstCompleted: 'true' },
  'Setup/Product': {
    ooSetupLastVersion: '99.9',
    LastTimeDonateShown: '4102444800',
    LastTimeGetInvolvedShown: '4102444800',
  },
  'Office.Paths/Variables': { Work: 'file://FILES_FOLDER' },
  'Office.Common/Misc': off('ShowTipOfTheDay FirstRun UseOpenCL UseLocking'),
  'Office.Common/Save/Document': off('WarnAlienFormat'),
  'Office.Linguistic/SpellChecking': off('IsSpellAuto'),
  // Each of these rewrites what is typed.
  'Office.Calc/Input': off('AutoInput'),
  'Office.Writer/AutoFunction/Format/ByInput': off('Enable'),
  'Office.Writer/AutoFunction/Completion': off('Enable'),
  'Office.Common/AutoCorrect': off(
    'UseReplacementTable TwoCapitalsAtStart CapitalAtStartSentence ChangeUnderlineWeight SetInetAttribute ' +
      'ChangeOrdinalNumber ChangeDash ReplaceDoubleQuote ReplaceSingleQuote CorrectAccidentalCapsLock ' +
      'AddNonBreakingSpace TransliterateRTL ChangeAngleQuotes',
  ),
};

const officeItems = Object.entries(OFFICE).flatMap(([path, settings]) =>
  Object.entries(settings).map(
    ([name, value]) =>
      `<item oor:path="/org.openoffice.${path}"><prop oor:name="${name}" oor:op="fuse"><value>${value}</value></prop></item>`,
  ),
);

/**
 * Left alone, a conversion garbles UTF-8, turns "007" into 7 and runs "=1+1". Unless the command names a filter of its
 * own, a CSV is read as UTF-8, with quoted cells as text and no formulas. A web page that is converted is opened as
 * a text document, since the editor for web pages cannot save a .docx.
 */
const SOFFICE = `#!/bin/bash
for word; do
  case \${word,,} in
    --infilter* | -infilter*) own=1 ;;
    --convert-to) converts=1 ;;
    -*) ;;
    *.csv) csv=1 ;;
    *.html | *.htm) html=1 ;;
    *.*) [ -f "$word" ] && own=1 ;;
  esac
done
[ "$csv" ] && [ ! "$own$html" ] && set -- --infilter=CSV:44,34,76,1,,1033,true,false,false,false,false,0,false "$@"
[ "$html" ] && [ "$converts" ] && [ ! "$own$csv" ] && set -- '--infilter=HTML (StarWriter)' "$@"
exec "$(PATH=${SANDBOX_PATH} type -P soffice)" --nologo "$@"
`;

const menuItem = (label: string, command: string): string =>
  `<item label="${label}"><action name="Execute"><command>${command}</command></action></item>`;

const FILES: Record<string, string> = {
  '.config/libreoffice/4/user/registrymodifications.xcu': `<?xml version="1.0" encoding="UTF-8"?>
<oor:items xmlns:oor="http://openoffice.org/2001/registry">${officeItems.join('')}</oor:items>`,
  // A caret that blinks, or a menu that fades in, would keep the screen from settling.
  '.config/gtk-3.0/settings.ini': '[Settings]\ngtk-cursor-blink=false\ngtk-enable-animations=false\n',
  '.gtkrc-2.0': 'gtk-cursor-blink = 0\ngtk-enable-animations = 0\n',
  '.config/openbox/menu.xml': `<openbox_menu xmlns="http://openbox.org/3.4/menu"><menu id="root-menu" label="Programs">
${menuItem('Calc', 'soffice --calc')}${menuItem('Writer', 'soffice --writer')}
${menuItem('Files', 'pcmanfm')}${menuItem('Terminal', 'xterm')}</menu></openbox_menu>`,
  '.Xdefaults': 'XTerm*faceName: DejaVu Sans Mono\nXTerm*faceSize: 11\n',
};

/** Lines for the sandbox's shell. It ends if they fail, so that nothing runs in a half-made sandbox. */
export function buildHomeScript({ root, files }: IsolatedShell): string {
  const home = `${root}/home`;
  const environment = {
    HOME: home,
    TMPDIR: `${root}/tmp`,
    XDG_RUNTIME_DIR: `${root}/tmp`,
    BYWAY_FILES: files,
    PATH: `${root}/bin:${SANDBOX_PATH}`,
    USER: 'byway',
    SHELL: '/bin/bash',
    LANG: 'C.UTF-8',
    OOO_FORCE_DESKTOP: 'gnome',
    NO_AT_BRIDGE: '1',
    GSETTINGS_BACKEND: 'memory',
    GDK_GL: 'disable',
    DBUS_SESSION_BUS_ADDRESS: 'disabled:',
    XENVIRONMENT: `${home}/.Xdefaults`,
  };
  const folders = ['libreoffice/4/user', 'gtk-3.0', 'openbox'].map((name) => `${home}/.config/${name}`);
  return [
    'set -e; umask 077',
    `OWN=${quote(`${root}/byway`)}; export ${quote(...Object.entries(environment).map((pair) => pair.join('=')))}`,
    `mkdir -p "$OWN" "$TMPDIR" ${quote(`${root}/bin`, ...folders)}; cd "$BYWAY_FILES"`,
    ...Object.entries(FILES).map(
      ([name, content]) =>
        `printf %s ${quote(content.replace('FILES_FOLDER', () => encodeURI(files)))} >${quote(`${home}/${name}`)}`,
    ),
    `if type soffice &>/dev/null; then for name in ${quote(`${root}/bin/soffice`, `${root}/bin/libreoffice`)}; do`,
    `printf %s ${quote(SOFFICE)} >"$name"; chmod +x "$name"; done; hash -r; fi`,
    // No file grows far past an artifact's limit, and a crash leaves no core among the job's files.
    'ulimit -f 1100000 -c 0; set +e',
  ].join('\n');
}
