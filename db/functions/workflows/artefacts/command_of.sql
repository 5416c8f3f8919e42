create or replace function kj.command_of(ask uuid)
returns table (command text, cwd text, began_at timestamptz, ended_at timestamptz)
language sql stable security definer set search_path = ''
as $$
  select a.source, a.cwd, r.created_at, case when b.ask_id is null then o.created_at else b.ended_at end
  from kernel.ask a
  join kernel.redemption r on r.ask_id = a.id
  left join kernel.outcome o on o.ask_id = a.id
  left join kernel.background b on b.ask_id = a.id
  where a.id = ask and a.tool in ('shell', 'kj')
$$;

comment on function kj.command_of is 'The command that a call ran, with where and when. A file tool''s call has none.';
