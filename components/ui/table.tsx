"use client";
import type { Key, MouseEvent, ReactNode } from "react";
import type { ListResult } from "@/components/api/hooks";
import { Button } from "./button";
import { cn } from "./cn";

const HIDE_BELOW = {
  sm: "max-sm:hidden",
  md: "max-md:hidden",
  lg: "max-lg:hidden",
  xl: "max-xl:hidden",
};

export interface Column<Row> {
  header: string;
  cell(row: Row): ReactNode;
  /** Leaves the column out on screens narrower than this. */
  hideBelow?: keyof typeof HIDE_BELOW;
  align?: "right";
  /** Shows the header to screen readers alone, as over a row's buttons. */
  hideHeader?: boolean;
  className?: string;
}

interface TableProps<Row> {
  label: string;
  columns: Column<Row>[];
  rows: readonly Row[];
  rowKey(row: Row, index: number): Key;
  /** A click anywhere on the row. Keep a link or a button in the row too, for the keyboard. */
  onRowClick?(row: Row): void;
}

function cellClass<Row>({ hideBelow, align, className }: Column<Row>): string {
  return cn(
    "px-3 first:pl-4 last:pr-4",
    hideBelow && HIDE_BELOW[hideBelow],
    align === "right" && "text-right tabular-nums",
    className,
  );
}

function isOnRowItself({ target, currentTarget }: MouseEvent): boolean {
  // React also passes up clicks from a dialog that a cell has opened.
  if (!(target instanceof Element) || !currentTarget.contains(target)) return false;
  return !target.closest("a, button, input, label") && !getSelection()?.toString();
}

export function Table<Row>({
  label,
  columns,
  rows,
  rowKey,
  onRowClick,
}: TableProps<Row>): ReactNode {
  return (
    <div
      role="group"
      aria-label={label}
      tabIndex={0}
      className="relative overflow-x-auto -outline-offset-2"
    >
      <table aria-label={label} className="w-full text-left">
        <thead className="text-xs whitespace-nowrap text-muted">
          <tr>
            {columns.map((column, index) => (
              <th
                key={index}
                scope="col"
                className={cn(cellClass(column), "h-9 font-sans font-medium")}
              >
                <span className={cn(column.hideHeader && "sr-only")}>{column.header}</span>
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row, position) => (
            <tr
              key={rowKey(row, position)}
              className={cn("border-t", onRowClick && "cursor-pointer hover:bg-subtle/60")}
              onClick={(event) => isOnRowItself(event) && onRowClick?.(row)}
            >
              {columns.map((column, index) => (
                <td key={index} className={cn("h-10 py-1.5", cellClass(column))}>
                  {column.cell(row)}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

export function LoadMore({ list }: { list: ListResult<unknown> }): ReactNode {
  if (!list.hasMore) return null;
  return (
    <div className="flex justify-center border-t p-2">
      <Button variant="ghost" size="sm" loading={list.isLoadingMore} onClick={list.loadMore}>
        Load more
      </Button>
    </div>
  );
}
