package paint

import (
	"strings"
	"sync"
)

// A syntax is as much of a language as highlighting needs.
type syntax struct {
	stretches []stretch // the first that matches wins
	keywords  map[string]bool
	anyCase   bool         // of keywords
	keys      string       // what follows the key of a setting
	tags      bool         // a word after < is a keyword
	byFirst   map[byte]ink // a whole line takes its ink from its first byte
}

// A stretch is a comment or a string.
type stretch struct {
	open, close string // with no close, it ends with the line
	ink         ink
	long        bool // it may span lines
	escapes     bool // a backslash hides the next character
	spaced      bool // it opens only at the start of a word
	char        bool // it holds one character
}

// syntaxes is by name and by file extension.
var syntaxes = sync.OnceValue(func() map[string]*syntax {
	comment := func(open, end string) stretch { return stretch{open: open, close: end, ink: dim, long: end != ""} }
	long := func(quote string, escapes bool) stretch {
		return stretch{open: quote, close: quote, ink: green, long: true, escapes: escapes}
	}
	var (
		slashes = comment("//", "")
		stars   = comment("/*", "*/")
		dashes  = comment("--", "")
		hash    = stretch{open: "#", ink: dim, spaced: true}
		double  = stretch{open: `"`, close: `"`, ink: green, escapes: true}
		single  = stretch{open: "'", close: "'", ink: green, escapes: true}
		literal = stretch{open: "'", close: "'", ink: green}
		spaced  = stretch{open: "'", close: "'", ink: green, spaced: true}
		char    = stretch{open: "'", close: "'", ink: green, escapes: true, char: true}
		triple  = long(`"""`, true)
	)
	all := map[string]*syntax{}
	add := func(names, keywords string, stretches ...stretch) *syntax {
		s := &syntax{stretches: stretches, keywords: map[string]bool{}}
		for word := range strings.FieldsSeq(keywords) {
			s.keywords[word] = true
		}
		for name := range strings.FieldsSeq(names) {
			all[name] = s
		}
		return s
	}
	const (
		flow    = "if else for while return break continue true false "
		curly   = flow + "do switch case default const static enum "
		objects = curly + "class new this null try catch finally throw public private protected import interface extends super void "
	)
	add("go golang", `if else for return break continue true false nil iota switch case default const var func type struct interface
		map chan go defer select range package import fallthrough goto`, slashes, stars, double, char, long("`", false))
	add("rust rs", flow+`as async await const crate dyn enum extern fn impl in let loop match mod move mut pub ref self Self static
		struct super trait type unsafe use where`, slashes, stars, long(`"`, true), char)
	add("c h cpp c++ cc cxx hpp objc cuda", curly+`auto bool char class constexpr define delete double endif extern float goto ifdef
		ifndef include inline int long namespace new nullptr NULL operator override private protected public short signed sizeof struct
		template this throw try catch typedef typename union unsigned using virtual void volatile`, slashes, stars, double, char)
	add("java csharp cs c# dart groovy gradle", objects+`abstract async await bool boolean byte char double final float foreach implements
		in instanceof int internal is long namespace out override package readonly record sealed string struct synchronized throws using
		var virtual`, slashes, stars, triple, double, single)
	add("kotlin kt kts scala swift", objects+`as async await companion data def defer extension fun func guard in init is let match nil
		object override package protocol sealed self struct suspend throws trait val var when with`, slashes, stars, triple, double, char)
	add("javascript js jsx mjs cjs typescript ts tsx", objects+`as async await declare delete export from function implements in
		instanceof keyof let of readonly type typeof undefined var yield`, slashes, stars, double, single, long("`", true))
	add("php", objects+"as echo elseif fn foreach function match namespace require trait use", slashes, stars, hash, double, single)
	add("zig", flow+"and catch comptime const defer enum errdefer error fn null or orelse pub struct switch test try undefined union var",
		slashes, double, char)
	add("python py python3 starlark bzl", `False None True and as assert async await break class continue def del elif else except finally
		for from global if import in is lambda nonlocal not or pass raise return try while with yield`,
		comment("#", ""), triple, long("'''", true), double, single)
	add("ruby rb elixir ex exs perl pl", flow+`alias and begin case class def defmodule defp do elsif end ensure fn in module my next nil
		not or raise require rescue self sub then unless until use when yield`, hash, triple, double, single)
	add("r julia jl", flow+"FALSE NA NULL TRUE begin elseif end function in library module struct using", hash, triple, double, char)
	add("sh bash zsh shell console fish makefile make mk", `case do done elif else esac exit export fi for function if in local return
		then until while`, hash, double, literal)
	add("powershell ps1 pwsh", flow+"catch elseif foreach function in param switch throw try",
		comment("<#", "#>"), hash, stretch{open: `"`, close: `"`, ink: green}, literal).anyCase = true
	add("dockerfile containerfile", "ADD ARG AS CMD COPY ENTRYPOINT ENV EXPOSE FROM HEALTHCHECK LABEL RUN USER VOLUME WORKDIR", hash, double, literal)
	add("lua", flow+"and do elseif end function in local nil not or repeat then until", comment("--[[", "]]"), dashes, double, single)
	add("haskell hs elm", "case class data deriving do else if import in instance let module newtype of then type where",
		comment("{-", "-}"), dashes, double, char)
	add("sql sqlite mysql postgresql psql", `add all alter and as asc begin between by case commit create default delete desc distinct drop
		else end exists foreign from group having in index inner insert into is join key left like limit not null on or order primary
		references returning select set table then union unique update values view when where with`, dashes, stars, literal).anyCase = true
	add("proto protobuf", "enum import message oneof option optional package repeated returns rpc service stream syntax", slashes, stars, double)
	add("json jsonc json5 jsonl", "true false null", slashes, stars, double).keys = ":"
	add("yaml yml", "true false null", hash, double, spaced).keys = ":"
	add("toml ini env properties hcl terraform tf nix", "true false null", hash, triple, double, literal).keys = "="
	add("css scss less", "important import media", stars, double, single).keys = ":"
	add("html xml svg vue svelte", "", comment("<!--", "-->"), double).tags = true
	add("diff patch", "").byFirst = map[byte]ink{'+': green, '-': red, '@': cyan}
	return all
})
