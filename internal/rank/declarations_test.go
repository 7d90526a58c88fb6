package rank

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// In these samples, the lines that start with > are the declarations.
func samples() map[string]string {
	return map[string]string{
		"a.go": `package a
/*
func Old() {}
*/
const (
>	Limit = 3
)
>var text = ` + "`\\\nfunc Quoted() {}\\`" + `
>type Cart struct {
	Items []int
}
>func (c *Cart) Total(
	tax int,
) int {
	var sum = func() int { return 1 }
}`,
		"a.py": `import os
__all__ = ["Cart"]
>LIMIT: int = 3
>class Cart(Base):
    """A cart.

    class of things
    """
    @property
>    async def total(self):
        type = 1  # def no():
        return call(type)`,
		"a.ts": `import { type Tax } from './tax'
const fs = require('fs')
/**
 * function of a cart
 */
>export const LIMIT = /["'` + "`" + `]\/*/
>export default class Cart {
>  private async total(tax: number): Promise<number> {
    if (tax) {
      const sum = add(1)
    }
    items.forEach(function (item) {
    })
  }
>  static from(
    items: Item[],
  ) {
  }
>  #reset() {
  }
}
>export type Item = {
  type: string
}
>exports.parse = function (text) {
}
>const round = async (n) => n
run(1)
>describe('cart', () => {
>  it("adds", () => {
    expect(1).toBe(1)
  })
})`,
		"a.rs": `mod tax;
use std::fmt;
>pub(crate) struct Cart<'a> {
    name: &'a str,
}
>impl<'a> Cart<'a> {
    #[inline]
>    pub const fn total(&self) -> char {
        let text = "
fn quoted() {}";
        '"'
    }
}
>macro_rules! cart {
}`,
		"A.java": `package shop;
>public final class Cart {
    private int sum = add(1);
    @Override
>    public List<Item> items(int from) throws Failure {
        for (Item item : all) {
        }
    }
}`,
		"a.c": `#include <stdio.h>
>static int *total(struct cart *c)
{
	while (c) {
	}
}`,
		"a.md": ">## Carts\n```sh\n# a comment\n```\n#1 is no heading",
	}
}

func TestDeclarations(t *testing.T) {
	for name, sample := range samples() {
		for _, ending := range []string{"", "\r"} {
			var lines, got, want []string
			for line := range strings.SplitSeq(sample, "\n") {
				line, declares := strings.CutPrefix(line+ending, ">")
				lines = append(lines, line)
				if declares {
					want = append(want, line)
				}
			}
			found, _ := declarationsOf(name, lines)
			for _, d := range found {
				if d.kind != valueGroup {
					got = append(got, lines[d.line])
				}
			}
			if !slices.Equal(got, want) {
				t.Errorf("%s:\n got %q\nwant %q", name, got, want)
			}
		}
	}
}

func TestExcerptShowsWhatHoldsTheMatch(t *testing.T) {
	const text = "class Cart {\n  size() {\n  }\n\n  /**\n   * Takes a coupon\n   */\n  redeem() {\n  }\n\n  total() {\n    return coupon\n  }\n}\n// coupon\n"
	got := excerpt("a.js", "\ufeff"+text, map[term]float32{hash("coupon"): 1})
	if want := []Line{{1, "class Cart {"}, {8, "  redeem() {"}, {11, "  total() {"}}; !slices.Equal(got, want) {
		t.Errorf("got %v", got)
	}
}

func TestAnyTextHasAnExcerpt(t *testing.T) {
	pieces := []string{"\n", "\n  ", " ", `"`, "'", "`", "\\", "/*", "*/", "/", "#", "@", "{", "}", "(", ")", "=", ": ", "pub", "const", "class", "func", "impl", "cart", "\xff"}
	rapid.Check(t, func(t *rapid.T) {
		name := rapid.SampledFrom([]string{"a.go", "a.py", "a.js", "a.rs", "a.md"}).Draw(t, "name")
		text := strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 40).Draw(t, "text"), "")
		for _, line := range excerpt(name, text, map[term]float32{hash("cart"): 1}) {
			if line.Text == "" || !strings.HasPrefix(strings.Split(text, "\n")[line.Number-1], line.Text) {
				t.Fatalf("got %v", line)
			}
		}
	})
}

// FuzzDeclarations checks that declarations come in order, each owning its line and following its parent.
func FuzzDeclarations(f *testing.F) {
	for name, text := range samples() {
		f.Add(name, text)
	}
	f.Fuzz(func(t *testing.T, name, text string) {
		lines := strings.Split(text, "\n")
		found, owners := declarationsOf(name, lines)
		if len(owners) != len(lines) {
			t.Fatalf("%d lines have %d owners", len(lines), len(owners))
		}
		for i, d := range found {
			if owners[d.line] != i || d.parent >= i || i > 0 && d.line <= found[i-1].line {
				t.Fatalf("declaration %d is %+v, and its line belongs to %d", i, d, owners[d.line])
			}
		}
	})
}
