import { Notification } from '@jupyterlab/apputils';
import { ServerConnection, ServiceManager } from '@jupyterlab/services';

/** Where `privnb lab` puts the course, from JupyterLab's top folder. */
export const COURSE = 'privnb-lessons/index.ipynb';

/** Have Python write the lessons, unless they are there already. */
export async function ensureLessons(services: ServiceManager.IManager): Promise<void> {
  try {
    await services.contents.get(COURSE, { content: false });
    return;
  } catch (error) {
    if (!(error instanceof ServerConnection.ResponseError) || error.response.status !== 404) {
      throw error;
    }
  }
  const notice = Notification.emit('Copying the lessons…', 'in-progress', { autoClose: false });
  try {
    await runInTopFolder(services, 'from privnb.lab import copy_lessons; copy_lessons()');
  } finally {
    Notification.dismiss(notice);
  }
}

/** A kernel does the work, so that the server needs no extension of its own. */
async function runInTopFolder(services: ServiceManager.IManager, code: string): Promise<void> {
  const session = await services.sessions.startNew({
    path: `privnb-${Date.now()}`,
    name: 'privnb',
    type: 'console',
    kernel: { name: 'python3' }
  });
  try {
    const { content } = await session.kernel!.requestExecute({ code, store_history: false }).done;
    if (content.status === 'error') {
      throw new Error(content.evalue);
    }
  } finally {
    await session.shutdown();
  }
}
