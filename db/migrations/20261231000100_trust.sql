-- migrate:up

-- A person's answer to whether new contexts in a folder are sandboxed. The newest row for a folder holds; null withdraws.
create table kernel.trust (
  id bigint generated always as identity primary key,
  -- A real path.
  folder text not null,
  is_trusted boolean,
  character_id integer not null references kernel.character,
  created_at timestamptz not null
);

create trigger append_only before update or delete or truncate on kernel.trust
  execute function kernel.forbid_change();

-- migrate:down
drop table kernel.trust cascade;
