package web

import (
	"strconv"

	"taskboard/cmd/api"
)

// pager is one page of a long list.
type pager struct {
	// First and Last count from 1.
	First, Last, Total int
	Previous, Next     string
}

// count reads a parameter that counts from 1, which is also its default.
func (r *request) count(key string) int {
	n, _ := strconv.ParseUint(r.Form.Get(key), 10, 20)
	return max(int(n), 1)
}

// offset gives the number of items before the page that was asked for.
func (r *request) offset(size int) int { return (r.count("page") - 1) * size }

func (r *request) pager(size, total int) pager {
	return pagerAt(r.offset(size), size, total, func(page string) string { return r.Link("page", page) })
}

func pagerAt(offset, size, total int, link func(page string) string) pager {
	p := pager{First: offset + 1, Last: min(offset+size, total), Total: total}
	if offset > 0 {
		p.Previous = link(strconv.Itoa(min(offset/size, (total+size-1)/size)))
	}
	if p.Last < total {
		p.Next = link(strconv.Itoa(offset/size + 2))
	}
	return p
}

// excerpt is part of a list.
type excerpt[T any] struct {
	Items []T
	// More is the number left out.
	More int
}

func excerptOf[T any](items []T, limit int) excerpt[T] {
	shown := api.Page(items, limit, 0)
	return excerpt[T]{shown, len(items) - len(shown)}
}

// limit gives the length of an excerpt: n, or 0 if the page is asked for all.
func (r *request) limit(n int) int {
	if r.Form.Get("all") != "" {
		return 0
	}
	return n
}
