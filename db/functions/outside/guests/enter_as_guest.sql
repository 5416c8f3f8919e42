create or replace function kj.enter_as_guest(folder text, sandbox boolean default null, environment jsonb default null)
returns kj.contexts
language plpgsql security definer set search_path = ''
as $$
declare
  guest integer := kernel.require_guest();
  home kernel.context;
begin
  -- Two processes that start at once must find the same home.
  perform pg_advisory_xact_lock(hashtext('kj.enter_as_guest'), guest);
  select c.* into home from kernel.guest_context g join kernel.context c on c.id = g.context_id
  where g.home_id = g.context_id and g.folder = enter_as_guest.folder and c.performer_id = guest
    and c.state <> 'archived'
  order by c.id desc limit 1;

  if not found then
    perform kj.register_types('{mcp}');
    update kernel.context_type set is_outside = true where name = 'mcp' and not is_outside;
    home.label := kernel.free_label(concat_ws('-', kernel.name_of(guest), substring(folder from '(\w[\w-]*)\W*$')));
    select 'mcp', guest, folder, sandbox, '{kj,shell}' into home.type, home.performer_id, home.cwd, home.sandbox,
      home.bindings;
    home := kernel.insert_context(home);
    insert into kernel.guest_context values (home.id, home.id, enter_as_guest.folder);
    perform kj.set_environment(home.uid::text, environment) where environment is not null;
    perform kernel.enqueue_rc(home.id, 'create');
  elsif sandbox and not home.sandbox then
    perform kj.set_context(home.uid::text, sandbox => true);
  end if;
  return kj.context(home.uid::text);
end $$;

comment on function kj.enter_as_guest is
  'As an outside agent, find or make your context of type mcp in a folder. `sandbox` can only confine one that '
  'exists; for a new one, null is as the folder''s trust says.';
