create or replace function kernel.covers_host(pattern text, host text, on_any_port boolean default false)
returns boolean
language sql immutable
as $$
  select (p[1] = h[1] or (starts_with(p[1], '*.') and starts_with(reverse(h[1]), reverse(substr(p[1], 2)))))
    and case when p[2] is null then on_any_port or h[2] is null or h[2] in ('80', '443')
      else p[2] is not distinct from h[2] end
  from regexp_match(pattern, '^(.*?)(?::(\d+))?$') p, regexp_match(host, '^(.*?)(?::(\d+))?$') h
$$;

comment on function kernel.covers_host is
  'Whether a pattern such as *.example.org:8080 covers a host. With no port, it covers 80 and 443.';
