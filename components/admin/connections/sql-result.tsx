"use client";
import { Download } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { Output } from "@/components/api/client";
import { Button } from "@/components/ui/button";
import { Card } from "@/components/ui/card";
import { formatDuration, plural } from "@/components/ui/format";
import { Notice } from "@/components/ui/notice";
import { type Column, Table } from "@/components/ui/table";
import { BYTE_ORDER_MARK, CSV_TYPE, csvLines } from "@/lib/kernel/base/csv";

type Result = Output<"POST /admin/connections/{name}/sql">;

/** A result may have 20,000 rows, which a page cannot draw at once. */
const ROWS_AT_A_TIME = 200;

function Cell({ text }: { text: string | null | undefined }): ReactNode {
  if (text == null) return <span className="text-muted italic">NULL</span>;
  return <div className="w-max max-w-md wrap-anywhere whitespace-pre-wrap">{text}</div>;
}

function download({ columns, rows, non_finite = [] }: RowsProps["result"]): void {
  // A spreadsheet has no NaN or infinity, and text in their place would break a column's formulas.
  const cells = rows.map((row) => [...row]);
  for (const [row, column] of non_finite) cells[row!]![column!] = null;
  const file = new Blob([BYTE_ORDER_MARK, csvLines([columns, ...cells])], { type: CSV_TYPE });
  const link = document.createElement("a");
  link.href = URL.createObjectURL(file);
  link.download = "result.csv";
  link.click();
  URL.revokeObjectURL(link.href);
}

export function SqlResult({ result }: { result: Result }): ReactNode {
  const took = formatDuration(result.duration_ms);
  if (result.columns.length === 0) {
    const count = plural(result.row_count, "row");
    return <Notice tone="success">{`Done in ${took}: ${count} changed.`}</Notice>;
  }
  if (!result.results) return <Rows title="Result" result={result} took={took} />;
  return result.results.map((each, index) => (
    <Rows key={index} title={`Result ${index + 1}`} result={each} took={took} />
  ));
}

interface RowsProps {
  title: string;
  result: Pick<Result, "columns" | "rows" | "row_count" | "non_finite">;
  took: string;
}

function Rows({ title, result, took }: RowsProps): ReactNode {
  const [shown, setShown] = useState(ROWS_AT_A_TIME);
  const columns = result.columns.map((header, index): Column<Result["rows"][number]> => {
    return { header, className: "font-mono text-xs", cell: (row) => <Cell text={row[index]} /> };
  });
  return (
    <Card
      flush
      title={title}
      description={`${plural(result.row_count, "row")} in ${took}`}
      actions={
        <Button size="sm" icon={Download} onClick={() => download(result)}>
          Export CSV
        </Button>
      }
    >
      <Table
        label="Rows"
        columns={columns}
        rows={result.rows.slice(0, shown)}
        rowKey={(_row, index) => index}
      />
      {result.rows.length > shown && (
        <div className="flex justify-center border-t p-2">
          <Button variant="ghost" size="sm" onClick={() => setShown(shown + ROWS_AT_A_TIME)}>
            Show more
          </Button>
        </div>
      )}
    </Card>
  );
}
