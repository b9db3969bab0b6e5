import type { ServiceManager } from '@jupyterlab/services';

/** What the extension asks of privnb's Python side. Paths start from JupyterLab's top folder. */
export interface Python {
  /** Write each lesson that is missing. */
  copyLessons(): Promise<void>;
  /** The path and those that Jupytext pairs with it, whether or not they exist yet. */
  pairedFiles(path: string): Promise<string[]>;
  /** Whether a workbook's sheets are tables that join. */
  hasLinkedSheets(path: string): Promise<boolean>;
}

// Jupytext imports jsonschema, whose optional URL parser takes seconds to build and is not used.
const IMPORTS = `import sys
sys.modules.setdefault("rfc3987_syntax", None)
from IPython.display import JSON
from privnb.lab import copy_lessons
from privnb.lab._pairs import paired_files`;

const WORKBOOKS = 'from privnb.widgets._study._workbooks import has_linked_sheets';

interface Answer {
  status: string;
  evalue?: string;
  data?: { 'application/json': string[] };
}

/** A kernel of its own does the work, so that the server needs no extension. */
export async function withPython<T>(
  services: ServiceManager.IManager,
  work: (python: Python) => Promise<T>
): Promise<T> {
  const session = await services.sessions.startNew({
    path: `privnb-${Math.random().toString(36).slice(2)}`,
    name: 'privnb',
    type: 'console',
    kernel: { name: 'python3' }
  });

  async function evaluate(list: string, imports = ''): Promise<string[]> {
    const { content } = await session.kernel!.requestExecute({
      code: `${IMPORTS}\n${imports}`,
      user_expressions: { answer: `JSON(${list})` },
      store_history: false
    }).done;
    if (content.status !== 'ok') {
      throw new Error('The python3 kernel cannot import privnb. Install privnb for that kernel.');
    }
    const answer = content.user_expressions.answer as unknown as Answer;
    if (answer.status !== 'ok') {
      throw new Error(answer.evalue);
    }
    return answer.data!['application/json'];
  }

  try {
    return await work({
      copyLessons: async () => void (await evaluate('list(map(str, copy_lessons()))')),
      pairedFiles: path => evaluate(`paired_files(${JSON.stringify(path)})`),
      hasLinkedSheets: async path => {
        const asked = `[str(has_linked_sheets(${JSON.stringify(`./${path}`)}))]`;
        return (await evaluate(asked, WORKBOOKS))[0] === 'True';
      }
    });
  } finally {
    // Nobody need wait for this, and the user may have shut the kernel down already.
    session.shutdown().catch(console.warn);
  }
}
