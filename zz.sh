for b in 8 1000 16 4 8 1000; do sed -i -E "s/^var BATCH = [0-9e]+;/var BATCH = $b;/" dist/*.js; echo -n "$b "; npx tsx zz-prof.js; done
