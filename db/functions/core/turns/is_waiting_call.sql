create or replace function kernel.is_waiting_call(ask kernel.ask)
returns boolean
language sql immutable
as $$
  select case
    when ask.tool in ('shell', 'kj') then
      ask.source ~ '\msleep(\s+[\d.$"'']|\()' or ask.source ~ '\m(kj|kubectl|docker|aws|gh)( \S+){0,2} (wait|watch)\M'
    else ask.options ->> 'tool' ~* 'wait|sleep|poll'
  end is true
$$;

comment on function kernel.is_waiting_call is
  'Whether a call lets time pass on purpose: a sleep, a command''s wait, or a server''s tool that is named for waiting.';
