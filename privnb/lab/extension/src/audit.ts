import { PathExt } from '@jupyterlab/coreutils';
import type { Contents } from '@jupyterlab/services';

import { existing } from './files';
import type { Python } from './python';

const TEXT_TABLE = '(csv|tsv|jsonl|ndjson)(\\.(gz|bz2|xz|zst))?';
const BINARY_TABLE = 'xls[xmb]?|ods|parquet|pq|feather|arrow|dta|z?sav|sas7bdat|xpt';
const DATA_FILE = new RegExp(`\\.(${TEXT_TABLE}|${BINARY_TABLE})$`, 'i');

const WORKBOOK = /\.(xls[xmb]?|ods)$/i;

const GENERATED_TABLE = `# These people are generated. For your own file: df = privnb.read("your-file.csv")
df = privnb.datasets.people(2_000, seed=1)`;

export function isAuditable(item: Contents.IModel): boolean {
  return item.type === 'directory' || DATA_FILE.test(item.name);
}

function markdown(source: string) {
  return { cell_type: 'markdown', metadata: {}, source };
}

function code(source: string) {
  return { cell_type: 'code', metadata: {}, source, outputs: [], execution_count: null };
}

/** The name appears only as a string literal, where it can be neither markup nor code. */
function opening(call: string, name: string): string {
  const literal = JSON.stringify(name);
  return name.startsWith('~') // which would otherwise be taken for a home folder
    ? `from pathlib import Path\n\n${call}(Path.cwd() / ${literal})`
    : `${call}(${literal})`;
}

function tableCells(file?: string) {
  return [
    markdown('# Privacy audit\nChoose **Run > Run All Cells**. Your data file is not changed.'),
    code(`import privnb\n\n${file ? opening('df = privnb.read', file) : GENERATED_TABLE}`),
    markdown('## Who is exposed?'),
    code('df.priv.audit()'),
    markdown(
      '## Make a release\nCorrect any role that was guessed wrongly, move **k** until the risk ' +
        'and the loss suit you, and save.'
    ),
    code('df.priv.explore()')
  ];
}

function studyCells(name: string) {
  return [
    markdown(
      '# Privacy audit of linked tables\nChoose **Run > Run All Cells**. Your data is not ' +
        'changed. Correct any wrong guess, choose **k**, and save the release and its dossier.'
    ),
    code(`import privnb\n\n${opening('privnb.study.explore', name)}`)
  ];
}

function auditNotebook(name: string | undefined, isStudy: boolean) {
  const cells = [
    ...(name && isStudy ? studyCells(name) : tableCells(name)),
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

/** Whether it holds linked tables. A folder named like a Parquet file is one table in parts. */
async function holdsStudy(python: Python, item: Contents.IModel): Promise<boolean> {
  if (item.type === 'directory') {
    return !/\.(parquet|pq)$/i.test(item.name);
  }
  return WORKBOOK.test(item.name) && python.hasLinkedSheets(item.path);
}

/** Write a notebook that audits `item`, beside it and under a free name. Returns its path. */
export async function writeAudit(
  contents: Contents.IManager,
  python: Python,
  folder: string,
  item?: Contents.IModel
): Promise<string> {
  const stem = item ? `${item.name.replace(DATA_FILE, '')}-audit` : 'audit';
  const content = auditNotebook(item?.name, item !== undefined && (await holdsStudy(python, item)));
  const path = await freePath(contents, python, folder, stem);
  await contents.save(path, { type: 'notebook', format: 'json', content });
  return path;
}
