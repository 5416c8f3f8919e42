create or replace function kernel.in_window(target bigint)
returns setof kernel.revision
language plpgsql stable
as $$
begin
  return query
  with placed as (
    select s.revision, s.passage, rank() over (order by s.passage) as first_place,
      count(*) over (order by s.passage desc) as to_the_end,
      max(s.passage) filter (where s.is_prompt) over () as newest,
      (s.revision).detail ->> 'drift' = 'continuation' or (s.revision).detail ->> 'task' in ('open', 'in_progress') or (
        (s.revision).detail ? 'fact' and s.passage = max(s.passage) over (partition by (s.revision).detail ->> 'fact')
      ) as still_holds
    from kernel.sendable(target, among => (kernel.last_window(target)).revisions) s
  )
  select (p.revision).* from placed p, kernel.context c
  -- The newest prompt and all after it are sent even if they alone overflow the window.
  where c.id = target and (
    c.window_last is null or p.first_place <= c.window_prefix or p.to_the_end <= c.window_last or p.passage >= p.newest
    or p.still_holds
  );
end $$;

comment on function kernel.in_window is 'The revisions that open a new conversation.';
