import { PathExt } from '@jupyterlab/coreutils';
import type { Contents } from '@jupyterlab/services';

import { existing } from './files';
import type { Python } from './python';

const TEXT_TABLE = '(csv|tsv|jsonl|ndjson)(\\.(gz|bz2|xz|zst))?';
const BINARY_TABLE = 'xls[xmb]?|ods|parquet|pq|feather|arrow|dta|z?sav|sas7bdat|xpt';
const DATA_FILE = new RegExp(`\\.(${TEXT_TABLE}|${BINARY_TABLE})$`, 'i');

const GENERATED_TABLE = `# These people are generated. For your own file: df = privnb.read("your-file.csv")
df = privnb.datasets.people(2_000, seed=1)`;

export function isDataFile(item: Contents.IModel): boolean {
  return item.type !== 'directory' && DATA_FILE.test(item.name);
}

function markdown(source: string) {
  return { cell_type: 'markdown', metadata: {}, source };
}

function code(source: string) {
  return { cell_type: 'code', metadata: {}, source, outputs: [], execution_count: null };
}

/** The file's name appears only as a string literal, where it can be neither markup nor code. */
function reading(file: string): string {
  const name = JSON.stringify(file);
  return file.startsWith('~') // which would otherwise be taken for a home folder
    ? `from pathlib import Path\n\ndf = privnb.read(Path.cwd() / ${name})`
    : `df = privnb.read(${name})`;
}

function auditNotebook(file?: string) {
  const cells = [
    markdown('# Privacy audit\nChoose **Run > Run All Cells**. Your data file is not changed.'),
    code(`import privnb\n\n${file ? reading(file) : GENERATED_TABLE}`),
    markdown('## Who is exposed?'),
    code('df.priv.audit()'),
    markdown(
      '## Make a release\nCorrect any role that was guessed wrongly, move **k** until the risk ' +
        'and the loss suit you, and save.'
    ),
    code('df.priv.explore()'),
    markdown(
      'A notebook saves whatever it shows. Before you share this one, choose ' +
        '**Edit > Scrub Notebook with privnb**.'
    )
  ];
  return {
    cells: cells.map((cell, index) => ({ id: `audit-${index}`, ...cell })),
    metadata: { kernelspec: { name: 'python3', display_name: 'Python 3', language: 'python' } },
    nbformat: 4,
    nbformat_minor: 5
  };
}

/** A path at which a notebook replaces nothing, nor do the files that Jupytext saves with it. */
async function freePath(
  contents: Contents.IManager,
  python: Python,
  folder: string,
  stem: string
): Promise<string> {
  // A script of the same name may declare a pairing itself. Jupytext lists scripts as notebooks.
  const listing: Contents.IModel[] = (await contents.get(folder)).content;
  const notebooks = listing.filter(item => item.type === 'notebook');
  for (let copy = 1; ; copy++) {
    const name = copy > 1 ? `${stem}-${copy}` : stem;
    if (notebooks.some(item => item.name.toLowerCase().startsWith(`${name.toLowerCase()}.`))) {
      continue;
    }
    const path = PathExt.join(folder, `${name}.ipynb`);
    if (!(await existing(contents, await python.pairedFiles(path))).length) {
      return path;
    }
  }
}

/** Write a notebook that audits `file`, beside it and under a free name. Returns its path. */
export async function writeAudit(
  contents: Contents.IManager,
  python: Python,
  folder: string,
  file?: string
): Promise<string> {
  const stem = file ? `${file.replace(DATA_FILE, '')}-audit` : 'audit';
  const path = await freePath(contents, python, folder, stem);
  await contents.save(path, { type: 'notebook', format: 'json', content: auditNotebook(file) });
  return path;
}
