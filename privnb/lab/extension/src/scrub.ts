import { Notification } from '@jupyterlab/apputils';
import { PathExt } from '@jupyterlab/coreutils';
import { NotebookActions, NotebookPanel } from '@jupyterlab/notebook';
import type { Contents, ServiceManager } from '@jupyterlab/services';

import { existing } from './files';
import { withPython } from './python';

/** The parts of a notebook's JSON that a scrub looks at. */
interface Saved {
  metadata: { widgets?: unknown };
  cells: { source: string | string[]; outputs?: unknown[]; attachments?: object }[];
}

function inMemory({ context }: NotebookPanel): Saved {
  return context.model.toJSON() as unknown as Saved;
}

function holdsOutputs({ cells, metadata }: Saved): boolean {
  return Boolean(metadata.widgets) || cells.some(cell => cell.outputs?.length);
}

/** Cells are counted from 1, as `privnb scrub` counts them. */
function cellsWithPictures({ cells }: Saved): number[] {
  return cells.flatMap(({ source, attachments }, index) =>
    Object.keys(attachments ?? {}).length || /data:image\//.test(String(source)) ? [index + 1] : []
  );
}

function isRunning({ content, sessionContext }: NotebookPanel): boolean {
  return (
    sessionContext.session?.kernel?.status === 'busy' &&
    content.widgets.some(
      ({ model }) => 'executionState' in model && model.executionState === 'running'
    )
  );
}

/** Returns whether ipywidgets tried to write its state, as it will at each later save. */
async function clearAndSave({ content, context }: NotebookPanel): Promise<boolean> {
  NotebookActions.clearAllOutputs(content);
  content.widgets.forEach(cell => cell.model.deleteMetadata('execution'));
  context.model.deleteMetadata('widgets');

  // If asked to, ipywidgets writes its state as a save starts. This listener runs after it.
  let stateReturns = false;
  const dropState = (_: unknown, stage: string) => {
    if (stage === 'started' && context.model.getMetadata('widgets')) {
      stateReturns = true;
      context.model.deleteMetadata('widgets');
    }
  };
  context.saveState.connect(dropState);
  try {
    await context.save();
  } catch (error) {
    const cause =
      (error as Error).name === 'ModalCancelError' ? 'Saving was cancelled' : 'Saving failed';
    throw new Error(`${cause}, so the file still holds its outputs. Scrub again.`);
  } finally {
    context.saveState.disconnect(dropState);
  }
  return stateReturns;
}

/** Read a file back and, if it is clean, put it in the place of its checkpoints. */
async function verifyAndCheckpoint(contents: Contents.IManager, path: string): Promise<void> {
  // Asked for as a notebook, an .ipynb would be merged with its script, which can hide outputs.
  const raw = path.endsWith('.ipynb');
  const { content } = await contents.get(path, { type: raw ? 'file' : 'notebook', content: true });
  const saved: Saved = raw ? JSON.parse(content) : content;
  if (holdsOutputs(saved)) {
    throw new Error(`${path} still holds outputs or widget state. Open it and scrub it.`);
  }
  for (const { id } of await contents.listCheckpoints(path)) {
    await contents.deleteCheckpoint(path, id);
  }
  if ((await contents.listCheckpoints(path)).length) {
    throw new Error(`An earlier copy of ${path} remains in .ipynb_checkpoints. Delete it.`);
  }
  await contents.createCheckpoint(path);
}

async function otherFiles(services: ServiceManager.IManager, path: string): Promise<string[]> {
  const paired = await withPython(services, python => python.pairedFiles(path)).catch(error => {
    throw new Error(`${path} is clean, but files paired with it were not checked. ${error.message}`);
  });
  // The server's own settings can pair these two, and a kernel does not see those.
  const namesake = `${path.slice(0, path.length - PathExt.extname(path).length)}.ipynb`;
  const others = [...paired, namesake].filter(other => other !== path);
  return existing(services.contents, others);
}

/** Remove what `privnb scrub` removes from the notebook, its paired files and their checkpoints. */
export async function scrub(services: ServiceManager.IManager, panel: NotebookPanel): Promise<void> {
  await panel.context.ready;
  if (isRunning(panel)) {
    throw new Error('A cell is running, and may show more. Wait or interrupt it, and scrub again.');
  }
  let stateReturns = await clearAndSave(panel);
  if (holdsOutputs(inMemory(panel))) {
    // The file had changed, and the user chose to reload it: that version is the one to scrub.
    stateReturns = await clearAndSave(panel);
  }

  const { path } = panel.context;
  await verifyAndCheckpoint(services.contents, path);
  const others = await otherFiles(services, path);
  for (const other of others) {
    await verifyAndCheckpoint(services.contents, other);
  }
  if (holdsOutputs(inMemory(panel))) {
    throw new Error('New output has appeared, and the next save will keep it. Scrub again.');
  }

  const files = others.length
    ? 'the paired files or their checkpoints'
    : 'the file or its checkpoint';
  Notification.success(
    `Scrubbed and saved: no outputs remain in ${files}. Names or keys typed into cells do.`,
    { autoClose: 8000 }
  );
  const pictured = cellsWithPictures(inMemory(panel));
  if (pictured.length) {
    const cells = `${pictured.length > 1 ? 'cells' : 'cell'} ${pictured.join(', ')}`;
    Notification.warning(`Pasted pictures stay. Check what they show in ${cells}.`, {
      autoClose: false
    });
  }
  if (stateReturns) {
    Notification.warning(
      'The next save will put widget state back. Turn off Settings > Save Widget State Automatically.',
      { autoClose: false }
    );
  }
}
