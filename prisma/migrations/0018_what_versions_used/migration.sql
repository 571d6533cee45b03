-- AlterTable
ALTER TABLE "script_versions" ADD COLUMN     "used_connections" TEXT[] DEFAULT ARRAY[]::TEXT[],
ADD COLUMN     "used_tools" TEXT[] DEFAULT ARRAY[]::TEXT[],
ADD COLUMN     "uses_recorded" BOOLEAN NOT NULL DEFAULT false;
