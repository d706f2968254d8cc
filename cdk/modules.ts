// Bundles the modules that routes name, each with all that it imports, into the code of the Routes function.
import { spawnSync } from 'node:child_process';
import { cpSync, existsSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { type BuildFailure, build } from 'esbuild';
import { messageOf } from '../src/base/errors.js';
import { MODULES_FILE } from '../src/runners/aws/layout.js';
import { parseReference } from '../src/transports/function/definition.js';

/** This module runs from dist/cdk. */
const PREBUILT = fileURLToPath(new URL('../aws/routes', import.meta.url));

/** CommonJS expects these. As globals, they cannot clash with a name that the user's code declares. */
const BANNER = `globalThis.require = process.getBuiltinModule('node:module').createRequire(import.meta.url);
globalThis.__filename = import.meta.filename;
globalThis.__dirname = import.meta.dirname;`;

const LIST_MISSING = `const [url, ...names] = process.argv.slice(1);
const exported = await import(url);
console.log('\\n' + JSON.stringify(names.filter((name) => typeof exported[name] !== 'function')));
process.exit();`;

/** Only loading shows what CommonJS exports. One that does not load here may need the deployed role, and so passes. */
function findMissingExports(bundle: string, names: string[]): string[] {
  const args = ['--input-type=module', '--eval', LIST_MISSING, bundle, ...names];
  const { status, stdout } = spawnSync(process.execPath, args, { encoding: 'utf8', timeout: 30_000 });
  const list = status === 0 && /\n(\[.*\])\n$/.exec(stdout)?.[1];
  return list ? JSON.parse(list) : [];
}

/** In TypeScript, a name that is passed on from nowhere is taken for a type. Only the bundle itself shows that it is gone. */
async function findDroppedExports(bundle: string, names: string[]): Promise<string[]> {
  const settings = { format: 'esm', write: false, metafile: true, logLevel: 'silent' } as const;
  const { metafile } = await build({ ...settings, entryPoints: [bundle] });
  const exported = Object.values(metafile.outputs).flatMap(({ exports }) => exports);
  return names.filter((name) => !exported.includes(name));
}

function listErrors(error: unknown): string[] {
  const { errors } = error as Partial<BuildFailure>;
  if (!errors) return [messageOf(error)];
  return errors.map(({ text, location }) => {
    if (!location || location.file === '<stdin>') return text;
    const isOfByway = text.includes('for-modules.js');
    const cause = isOfByway ? "a deployed module can import only RouteError and BywayError from 'byway'" : text;
    return `${location.file}:${location.line}: ${cause}`;
  });
}

async function bundle(dir: string, path: string, names: string[], outfile: string): Promise<string[]> {
  const file = resolve(dir, path);
  if (!existsSync(file)) return [`there is no file ${path} in ${dir}`];
  try {
    const { metafile } = await build({
      stdin: { contents: `export { ${names.join(', ')} } from ${JSON.stringify(file)};`, resolveDir: dir },
      absWorkingDir: dir,
      outfile,
      bundle: true,
      platform: 'node',
      format: 'esm',
      target: 'node20',
      keepNames: true,
      alias: { byway: join(PREBUILT, 'for-modules.js') },
      banner: { js: BANNER },
      metafile: true,
      logLevel: 'silent',
    });
    const entry = metafile.inputs['<stdin>']?.imports[0]?.path ?? '';
    const isEsm = metafile.inputs[entry]?.format === 'esm';
    const missing = isEsm ? await findDroppedExports(outfile, names) : findMissingExports(outfile, names);
    return missing.map((name) => `${path} exports no function "${name}"`);
  } catch (error) {
    return listErrors(error).map((cause) => `${path} cannot be bundled: ${cause}`);
  }
}

/** Gives what is wrong. `references` are the routes' `run`, and start at `dir`. */
export async function bundleModules(dir: string, references: string[], into: string): Promise<string[]> {
  const exports = new Map<string, Set<string>>();
  for (const { path, name } of references.map(parseReference))
    exports.set(path, (exports.get(path) ?? new Set<string>()).add(name));
  cpSync(PREBUILT, into, { recursive: true });
  const bundles: Record<string, string> = {};
  const problems: string[] = [];
  for (const [index, [path, names]] of [...exports].entries()) {
    const name = `modules/${index}.mjs`;
    bundles[path] = name;
    problems.push(...(await bundle(dir, path, [...names], join(into, name))));
  }
  writeFileSync(join(into, MODULES_FILE), JSON.stringify(bundles));
  return problems;
}
