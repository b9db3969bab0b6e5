import { Contents, ServerConnection } from '@jupyterlab/services';

async function exists(contents: Contents.IManager, path: string): Promise<boolean> {
  try {
    await contents.get(path, { content: false });
    return true;
  } catch (error) {
    if (error instanceof ServerConnection.ResponseError && error.response.status === 404) {
      return false;
    }
    throw error;
  }
}

/** Those of the paths that exist, each once. */
export async function existing(contents: Contents.IManager, paths: string[]): Promise<string[]> {
  const distinct = [...new Set(paths)];
  const found = await Promise.all(distinct.map(path => exists(contents, path)));
  return distinct.filter((_, index) => found[index]);
}
