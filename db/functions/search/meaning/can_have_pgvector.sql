create or replace function kernel.can_have_pgvector()
returns boolean
language plpgsql stable
as $$
begin
  if exists (select from pg_extension where extname = 'vector') then
    return kernel.vector_schema() is not null;
  end if;
  return exists (
    select from pg_available_extension_versions v
    where v.name = 'vector' and string_to_array(v.version, '.')::integer[] >= '{0,7}'
      and (v.trusted or (select r.rolsuper from pg_roles r where r.rolname = current_user))
  );
end $$;

comment on function kernel.can_have_pgvector is 'Whether pgvector is installed, or the kernel''s owner may install it.';
