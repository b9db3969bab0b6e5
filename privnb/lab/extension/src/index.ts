import type { JupyterFrontEnd, JupyterFrontEndPlugin } from '@jupyterlab/application';
import { ICommandPalette, Notification, showErrorMessage } from '@jupyterlab/apputils';
import { PathExt } from '@jupyterlab/coreutils';
import { IFileBrowserFactory } from '@jupyterlab/filebrowser';
import { ILauncher } from '@jupyterlab/launcher';
import { IMainMenu } from '@jupyterlab/mainmenu';
import { INotebookTracker } from '@jupyterlab/notebook';
import type { Contents } from '@jupyterlab/services';

import { isAuditable, writeAudit } from './audit';
import { auditIcon, lessonsIcon } from './icons';
import { withPython } from './python';
import { scrub } from './scrub';

const NEW_AUDIT = 'privnb:new-audit';
const AUDIT_FILE = 'privnb:audit-file';
const LESSONS = 'privnb:lessons';
const SCRUB = 'privnb:scrub';
const CATEGORY = 'Privacy';

/** Where `privnb lab` puts the course, from JupyterLab's top folder. */
const COURSE = 'privnb-lessons/index.ipynb';

/** Show that work is going on, and its failure, which JupyterLab would send to the console. */
async function reporting<T>(
  doing: string,
  failure: string,
  work: () => Promise<T>
): Promise<T | undefined> {
  const notice = Notification.emit(doing, 'in-progress', { autoClose: false });
  try {
    return await work().finally(() => Notification.dismiss(notice));
  } catch (error) {
    await showErrorMessage(failure, error as Error);
    return undefined;
  }
}

function activate(
  app: JupyterFrontEnd,
  browsers: IFileBrowserFactory,
  notebooks: INotebookTracker,
  launcher: ILauncher | null,
  palette: ICommandPalette | null,
  menu: IMainMenu | null
): void {
  const { commands, serviceManager } = app;
  const open = (path: string) => commands.execute('docmanager:open', { path, factory: 'Notebook' });
  const openAudit = (folder: string, item?: Contents.IModel) =>
    reporting('Writing the audit notebook…', 'The audit notebook was not written', () =>
      withPython(serviceManager, async python =>
        open(await writeAudit(serviceManager.contents, python, folder, item))
      )
    );
  const selectedData = () =>
    Array.from(browsers.tracker.currentWidget?.selectedItems() ?? []).filter(isAuditable);

  commands.addCommand(NEW_AUDIT, {
    label: args => (args.isPalette ? 'New privnb Audit' : 'New audit'),
    caption: 'See who is exposed in a table, and make a release',
    icon: args => (args.isPalette ? undefined : auditIcon),
    execute: args => openAudit(String(args.cwd ?? browsers.tracker.currentWidget?.model.path ?? ''))
  });

  commands.addCommand(AUDIT_FILE, {
    label: 'Audit with privnb',
    icon: auditIcon,
    isVisible: () => selectedData().length > 0,
    execute: async () => {
      for (const item of selectedData()) {
        await openAudit(PathExt.dirname(item.path), item);
      }
    }
  });

  commands.addCommand(LESSONS, {
    label: args => (args.isPalette ? 'Open the privnb Lessons' : 'Lessons'),
    caption: 'Learn privacy by attacking generated data',
    icon: args => (args.isPalette ? undefined : lessonsIcon),
    execute: () =>
      reporting('Opening the lessons…', 'The lessons were not opened', () =>
        withPython(serviceManager, async python => {
          await python.copyLessons();
          return open(COURSE);
        })
      )
  });

  commands.addCommand(SCRUB, {
    label: 'Scrub Notebook with privnb',
    caption: 'Remove outputs and widget state, and save',
    isEnabled: () =>
      notebooks.currentWidget !== null && notebooks.currentWidget === app.shell.currentWidget,
    execute: () =>
      reporting('Scrubbing the notebook…', 'The scrub did not finish', () =>
        scrub(serviceManager, notebooks.currentWidget!)
      )
  });

  app.contextMenu.addItem({
    command: AUDIT_FILE,
    selector: '.jp-DirListing-item[data-isdir]',
    rank: 1.5
  });
  menu?.editMenu.addGroup([{ command: SCRUB }], 10);
  [NEW_AUDIT, LESSONS].forEach((command, rank) =>
    launcher?.add({ command, category: CATEGORY, categoryRank: 10, rank })
  );
  for (const command of [NEW_AUDIT, LESSONS, SCRUB]) {
    palette?.addItem({ command, category: CATEGORY, args: { isPalette: true } });
  }
}

const plugin: JupyterFrontEndPlugin<void> = {
  id: 'privnb:plugin',
  description: 'Audit a data file or a folder, open the lessons and scrub a notebook.',
  autoStart: true,
  requires: [IFileBrowserFactory, INotebookTracker],
  optional: [ILauncher, ICommandPalette, IMainMenu],
  activate
};

export default plugin;
