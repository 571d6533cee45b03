/** @type {import("next").NextConfig} */
const config = {
  poweredByHeader: false,
  // An endpoint ignores one trailing slash and never redirects.
  skipTrailingSlashRedirect: true,
  // `npm run check` runs the type checker; a start does not wait for it.
  typescript: { ignoreBuildErrors: true },
  images: { unoptimized: true },
  turbopack: { root: import.meta.dirname },
  experimental: { turbopackFileSystemCacheForBuild: true },
};

export default config;
