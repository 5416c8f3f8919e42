create or replace function kernel.has_news(waiter bigint, awaited bigint[])
returns boolean
language plpgsql stable
as $$
begin
  return exists (select from kernel.turn t where t.id = any (awaited) and t.ended_at is not null) or exists (
    select from kernel.asks_behind(awaited) b, kernel.turn t
    join kernel.context c on c.id = t.context_id join kernel.context_type kind on kind.name = c.type
    -- An outside agent can tell its user.
    where t.id = waiter and (b.reviewer_id = t.performer_id or kind.is_outside)
  );
end $$;

comment on function kernel.has_news is
  'Whether a waiting turn has something to do: one of the turns that it waits for has ended, or needs its answer.';
