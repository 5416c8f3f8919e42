create or replace function kj.latest_context(cwd text)
returns setof kj.contexts
language sql stable security definer set search_path = ''
as $$
  select * from kj.contexts c
  where c.cwd = latest_context.cwd and c.state <> 'archived'
    and c.type not in (select t.name from kernel.context_type t where t.is_outside)
  order by c.state = 'concluded' and c.turn_state is null, c.active_at desc
  limit 1
$$;

comment on function kj.latest_context is
  'The context that work in a folder goes on in, if there is one. An outside agent''s is passed over, and another '
  'program''s conversation comes last until it is taken up.';
