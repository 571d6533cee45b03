-- AlterTable
ALTER TABLE "script_versions" ADD COLUMN     "by_editor" BOOLEAN NOT NULL DEFAULT false;

-- CreateTable
CREATE TABLE "project_editors" (
    "project" TEXT NOT NULL,
    "user_ids" TEXT[],
    "roles" TEXT[],

    CONSTRAINT "project_editors_pkey" PRIMARY KEY ("project")
);
