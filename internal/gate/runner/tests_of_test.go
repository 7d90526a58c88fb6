package runner

import (
	"strings"
	"testing"
)

func TestTestsOf(t *testing.T) {
	for _, c := range []struct{ source, tests, others string }{
		{"shop/cart.go", "shop/cart_test.go shop/cart_total_test.go", "admin/cart_test.go shop/cart_tax.go shop/cart_tax_test.go shop/carts_test.go"},
		{"shop/cart.go", "", "cart_test.go shop/testdata/cart_test.go"},
		{"src/shop/_cart.py", "tests/shop/test_cart.py tests/cart_test.py", "src/admin/cart.py tests/admin/test_cart.py tests/cart.py src/shop/cart.test.ts"},
		{"shop/__init__.py", "tests/test_shop.py", "tests/__init__.py"},
		{"src/ui/cart.ts", "src/ui/__tests__/cart.ts src/ui/cart.test.ts test/cart.js test/cart.total.spec.js", "src/ui/__snapshots__/cart.test.ts.snap"},
		{"src/Cart.vue", "test/cart.spec.ts", "docs/cart.md"},
		{"src/cart/index.ts", "src/cart/index.test.ts test/cart.js", "src/tax/index.ts src/tax/index.test.ts"},
		{"index.js", "test.js test/index.test.js", "test/cart.js"},
		{"packages/a/src/util.ts", "packages/a/test/util.ts", "packages/b/src/util.ts packages/b/test/util.ts"},
		{"src/cart.rs", "src/cart/tests.rs tests/cart.rs", "tests/common/mod.rs"},
		{"src/cart/mod.rs", "tests/test_cart.rs", "tests/tax.rs"},
		{"src/main/java/Cart.java", "src/test/java/CartTest.java", "src/test/java/CartItemTest.java"},
		{"lib/cart.rb", "spec/cart_spec.rb", ""},
		{"cart_test.go", "", "cart.go"},
		{"cart.json", "", "cart.test.js"},
	} {
		paths := strings.Fields(c.others + " " + c.source + " " + c.tests)
		if got := strings.Join(TestsOf([]string{c.source}, paths)[c.source], " "); got != c.tests {
			t.Errorf("%s has %q, want %q", c.source, got, c.tests)
		}
	}
}
