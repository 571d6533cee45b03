import type { Locator, Page } from "@playwright/test";

/** The addresses that the page has POSTed to, of those that match. It fills as they are sent. */
export function postsTo(page: Page, address: RegExp): string[] {
  const posts: string[] = [];
  page.on("request", (request) => {
    if (request.method() === "POST" && address.test(request.url())) posts.push(request.url());
  });
  return posts;
}

/** Two presses with no time between them for the page to be drawn again. */
export function pressTwice(target: Locator) {
  return target.evaluate((element: HTMLElement) => {
    element.click();
    element.click();
  });
}

/** A double click whose second half comes only after `between`, as on a fast server. */
export async function slowDoubleClick(target: Locator, between: () => Promise<unknown>) {
  const { mouse } = target.page();
  await target.click();
  await between();
  await mouse.down({ clickCount: 2 });
  await mouse.up({ clickCount: 2 });
}
