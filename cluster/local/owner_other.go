//go:build !linux

package local

func asNodeUser(look func()) { look() }
