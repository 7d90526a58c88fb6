package gate

import "strings"

// goTestLogs holds what each test logs under "go test -v" until its verdict, which may come much later.
// Only the log of a failed test is used.
type goTestLogs struct {
	running line // the "=== RUN" line of the test that is speaking
	name    string
	logs    map[string]*excerpt
}

// follow reads one line. If the line says that a test failed, it returns that test's log.
func (g *goTestLogs) follow(l line) []line {
	const maxTests = 2000
	indent := indentOf(l.text)
	switch text := l.text[indent:]; {
	case strings.HasPrefix(text, "=== "):
		g.running = l
		g.name = ""
		if hasPrefix(text, "=== RUN ", "=== CONT ", "=== NAME ") {
			g.name = text[strings.LastIndexByte(text, ' ')+1:]
		}

	case strings.HasPrefix(text, "--- ") && hasPrefix(text, "--- FAIL: ", "--- PASS: ", "--- SKIP: "):
		name, _, _ := strings.Cut(text[len("--- FAIL: "):], " ")
		log := g.logs[name]
		delete(g.logs, name)
		g.name = ""
		if log != nil && strings.HasPrefix(text, "--- FAIL") {
			return log.lines()
		}

	case g.name != "" && indent >= 4:
		log := g.logs[g.name]
		if log == nil {
			if g.logs == nil || len(g.logs) >= maxTests {
				g.logs = map[string]*excerpt{}
			}
			log = new(excerpt)
			log.add(g.running, blockHead, blockTail)
			g.logs[g.name] = log
		}
		log.add(l, blockHead, blockTail)
	}
	return nil
}
