# The page has no build step. Node.js only checks and tests it.
WEB_TOOLS := node_modules/.package-lock.json
BROWSER_TESTS := node --test --test-concurrency=2 --test-reporter=spec tests/browser/test_*.js

.PHONY: lint-web test-browser node-tools
lint: lint-web

lint-web: $(WEB_TOOLS)
	npx --no-install eslint --max-warnings 0 .
	npx --no-install tsc --checkJs --strict --noEmit --project tsconfig.json

test-browser: all packages-browser $(WEB_TOOLS)
	BROWSER=chromium PROXY=nginx $(BROWSER_TESTS)
	BROWSER=firefox $(BROWSER_TESTS)

bench: packages-browser $(WEB_TOOLS)

$(WEB_TOOLS): package.json package-lock.json | node-tools
	npm ci --ignore-scripts --no-audit --no-fund

# Other builds of Node.js bring their own npm, with which Debian's conflicts.
node-tools:
	@command -v npm >/dev/null || scripts/install-packages node
