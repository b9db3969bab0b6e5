import { Notification } from '@jupyterlab/apputils';
import { NotebookActions, NotebookPanel } from '@jupyterlab/notebook';

/** Remove what `privnb scrub` removes, from the notebook and from its checkpoint. */
export async function scrub({ content, context }: NotebookPanel): Promise<void> {
  await context.ready;
  NotebookActions.clearAllOutputs(content);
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
  } finally {
    context.saveState.disconnect(dropState);
  }

  const earlier = await context.listCheckpoints();
  await Promise.all(earlier.map(checkpoint => context.deleteCheckpoint(checkpoint.id)));
  await context.createCheckpoint();

  Notification.success(
    'Scrubbed and saved: no outputs or widget state remain. Names or keys typed into cells do.',
    { autoClose: 8000 }
  );
  if (stateReturns) {
    Notification.warning(
      'The next save will put widget state back. Turn off Settings > Save Widget State Automatically.',
      { autoClose: false }
    );
  }
}
