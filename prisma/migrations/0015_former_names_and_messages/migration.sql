-- AlterTable
ALTER TABLE "scripts" ADD COLUMN     "former_names" TEXT[] DEFAULT ARRAY[]::TEXT[];

-- AlterTable
ALTER TABLE "script_versions" ADD COLUMN     "message" TEXT;
