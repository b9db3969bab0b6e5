import { LabIcon } from '@jupyterlab/ui-components';

function outlined(name: string, shapes: string): LabIcon {
  return new LabIcon({
    name: `privnb:${name}`,
    svgstr:
      '<svg xmlns="http://www.w3.org/2000/svg" width="16" viewBox="0 0 24 24">' +
      '<g fill="none" stroke="#2b8fc9" stroke-width="1.8" stroke-linecap="round" ' +
      `stroke-linejoin="round">${shapes}</g></svg>`
  });
}

export const auditIcon = outlined(
  'audit',
  '<path d="M12 2.5l8 3v6c0 4.8-3.2 8.4-8 10-4.8-1.6-8-5.2-8-10v-6z"/>' +
    '<circle cx="11.3" cy="10.8" r="3"/><path d="M13.5 13l2.3 2.3"/>'
);

export const lessonsIcon = outlined(
  'lessons',
  '<path d="M12 6.5C10 4.5 6 4.5 3 5v13c3-.5 7-.5 9 1.5 2-2 6-2 9-1.5V5c-3-.5-7-.5-9 1.5v13"/>'
);
