create or replace function kj.usage(
  grouped_by text default 'context', context text default null, since timestamptz default null
)
returns setof kj.spending
language plpgsql stable security definer set search_path = ''
as $$
declare
  root bigint;
begin
  if grouped_by is null or grouped_by not in ('context', 'subtree', 'character', 'requester', 'model', 'day', 'total') then
    raise 'usage cannot be grouped by %', coalesce(to_json(grouped_by)::text, 'null')
      using errcode = 'KJC12', hint = 'use context, subtree, character, requester, model, day or total';
  elsif context is not null then
    root := kernel.find_context(context);
  end if;
  return query select * from kernel.spending(grouped_by, (select array_agg(id) from kernel.descendants(root)), since);
end $$;

comment on function kj.usage is
  'Tokens, cache share and cost: of everything, or of a context and all below it. Days are the session''s.';
